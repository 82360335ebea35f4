import { join } from "node:path";
import { probe } from "../platform/probe.ts";
import type { Effort, Mode } from "../protocol/choices.ts";
import type { Usage } from "../protocol/events.ts";
import { isRecord, parseJson } from "../protocol/validate.ts";
import { JsonlFile } from "./jsonl.ts";

interface Origin {
  session: string;
  turn: string | null;
  /** With its provider in front, as `/model` takes it. */
  model: string;
}

type Request = Origin & { billing: string; mode: Mode; effort: Effort };

export type UsageLine =
  | Request & Usage & { type: "request"; latency_ms: number }
  | Origin & { type: "rating"; rating: number };

/** `logs/usage.jsonl`: a line for each request and each rating. It never leaves the machine. */
export class UsageLog {
  readonly #file: JsonlFile;

  constructor(folder: string, private readonly now: () => number) {
    this.#file = new JsonlFile(join(folder, "usage.jsonl"));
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

  /** The newest request of one of a session's turns. */
  lastOf(session: string): Origin | undefined {
    return this.#linesWith(`"session":${JSON.stringify(session)}`).findLast(({ turn }) => turn);
  }

  /** By model, the mean. A turn counts with the rating that it was given last. */
  ratings(): Map<string, number> {
    const latest = new Map(this.#linesWith('"type":"rating"').map((line) => [line.turn, line]));
    const byModel = Map.groupBy(latest.values().filter(({ rating }) => rating), ({ model }) => model);
    return new Map(
      byModel.entries().map((
        [model, lines],
      ) => [model, lines.reduce((sum, { rating }) => sum + rating, 0) / lines.length]),
    );
  }

  close(): void {
    this.#file.close();
  }

  #linesWith(piece: string): (Origin & { rating: number })[] {
    const lines = probe(() => Deno.readTextFileSync(this.#file.path))?.split("\n").filter((line) =>
      line.includes(piece)
    );
    return (lines ?? []).map(parseJson).filter(isRecord).map(({ session, turn, model, rating }) => (
      { session: String(session), turn: turn ? String(turn) : null, model: String(model), rating: Number(rating) || 0 }
    ));
  }
}
