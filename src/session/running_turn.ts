import type { TurnResult } from "../agent/turn.ts";
import type { CheckReceipt, EventBody, TurnOutcome } from "../protocol/events.ts";
import { randomId } from "../util/ids.ts";
import { noUsage } from "../protocol/outcome.ts";

const UNCHECKED: CheckReceipt = { state: "unverified", note: "the turn ended before a check" };

/** What a session knows of its turn while it runs, whichever runner has it. */
export class RunningTurn {
  readonly id = randomId(12);
  readonly steering: string[] = [];
  readonly usage = noUsage();
  /** What it failed on. */
  error: unknown;
  /** How its runner ended it, if that is how it ended. */
  end: TurnResult | undefined;
  readonly #changed = new Set<string>();
  readonly #abort = new AbortController();
  #skip = new AbortController();
  #receipt: CheckReceipt | undefined;
  #limit: string | undefined;

  get signal(): AbortSignal {
    return this.#abort.signal;
  }

  cancel(limit?: string): void {
    if (!this.signal.aborted) this.#limit = limit;
    this.#abort.abort();
  }

  skippable(): AbortSignal {
    return (this.#skip = new AbortController()).signal;
  }

  skipCheck(): void {
    this.#skip.abort();
  }

  note({ type, data }: EventBody): void {
    if (type === "check.finished") this.#receipt = data;
    const changed = type === "tool.finished" ? data.changed : type === "files.changed" ? data.paths : [];
    if (changed.length) this.#receipt = UNCHECKED;
    changed.forEach((path) => this.#changed.add(path));
    if (type !== "usage.reported") return;
    this.usage.input_tokens += data.input_tokens;
    this.usage.output_tokens += data.output_tokens;
    this.usage.cost_usd += data.cost_usd;
  }

  /** For files that are again as they were before the turn. */
  forgetChanges(paths: readonly string[]): void {
    paths.forEach((path) => this.#changed.delete(path));
  }

  ended(end: TurnResult): TurnOutcome {
    const { status, result, reason, advice, cause } = this.end = end;
    return { ...this.#outcome(status, advice ? `${reason} ${advice}` : reason, result), ...cause && { cause } };
  }

  cancelled(): TurnOutcome {
    return this.#limit ? this.#outcome("stopped", this.#limit) : this.#outcome("interrupted", "Interrupted.");
  }

  failed(reason: string): TurnOutcome {
    return this.#outcome("failed", reason);
  }

  #outcome(status: TurnOutcome["status"], reason: string | undefined, result = ""): TurnOutcome {
    return {
      status,
      result,
      usage: { ...this.usage },
      files_changed: [...this.#changed],
      check: this.#receipt,
      reason,
    };
  }
}
