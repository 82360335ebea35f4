import { join } from "../platform/paths.ts";
import type { Effort, Mode } from "../protocol/choices.ts";
import type { Usage } from "../protocol/events.ts";
import { JsonlFile, type Rotation } from "./jsonl.ts";
import type { UsageOrigin } from "./stats/usage_lines.ts";

export const USAGE_LOG = "usage.jsonl";
/** Usage is kept much longer than other logs: about two million requests. */
const ROTATION: Rotation = { bytes: 10_000_000, kept: 50 };

type Request = UsageOrigin & { billing: string; mode: Mode; effort: Effort };

export type UsageLine =
  | Request & Usage & { type: "request"; latency_ms: number }
  | UsageOrigin & { type: "rating"; rating: number };

/** Records each request and rating in `logs/usage.jsonl`, which never leaves the machine. */
export class UsageLog {
  readonly #file: JsonlFile;

  constructor(folder: string, private readonly now: () => number) {
    this.#file = new JsonlFile(join(folder, USAGE_LOG), ROTATION);
  }

  add(line: UsageLine): void {
    this.#file.append(JSON.stringify({ ts: new Date(this.now()).toISOString(), ...line }));
  }

  addRequest(
    request: Request,
    { input_tokens, output_tokens, cost_usd, duration_ms }: Usage & { duration_ms: number },
  ): void {
    this.add({ type: "request", ...request, input_tokens, output_tokens, cost_usd, latency_ms: duration_ms });
  }

  async lastOf(session: string): Promise<UsageOrigin | undefined> {
    return await (await import("./stats/usage_lines.ts")).lastRequestOf(this.#file.path, session);
  }

  /** Returns each model's mean rating, counting only the latest rating of each turn. */
  async ratings(): Promise<Map<string, number>> {
    return await (await import("./stats/usage_lines.ts")).meanRatings(this.#file.path);
  }

  close(): void {
    this.#file.close();
  }
}
