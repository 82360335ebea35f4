import type { Mode } from "../protocol/choices.ts";
import type { CheckReceipt, EventBody, TurnOutcome, TurnStatus } from "../protocol/events.ts";
import { noUsage } from "../protocol/outcome.ts";
import type { Rule } from "../safety/rules.ts";
import type { Tool } from "../tools/tool.ts";
import { randomId } from "../util/ids.ts";

/** How a runner ended a turn. */
export interface TurnResult {
  status: Exclude<TurnStatus, "interrupted">;
  /** The answer. */
  result: string;
  reason?: string;
  cause?: TurnOutcome["cause"];
  /** What the user can do about the reason. It is kept apart, because it would mislead a subagent's parent. */
  advice?: string;
  /** Every check passed after the last change. */
  isGreen?: boolean;
}

const SUMMED = ["input_tokens", "output_tokens", "cached_tokens", "cache_write_tokens", "cost_usd"] as const;
const UNCHECKED: CheckReceipt = { state: "unverified", note: "the turn ended before a check" };

/** Holds the mutable state of one turn, and accumulates the turn's events into its outcome. */
export class TurnState {
  readonly id = randomId(12);
  /** What the user has typed, and the model has not been sent yet. */
  readonly steering: string[] = [];
  /** What a skill, a command file or the user has allowed for this turn. */
  readonly grants: Rule[];
  /** What kolk forbids for a while, such as commits during a saga's chapter. */
  readonly bans = new Set<Rule>();
  /** Overrides the session's model. */
  model: string | undefined;
  /** A skill has said that the turn is a conversation, so a reply without calls is a complete answer. */
  isDialogue: boolean;
  /** The turn may change nothing, although the session is not in plan mode. */
  readonly isReadOnly: boolean;
  /** What to search the code for, where kolk wrote the prompt and its words say nothing about the project. */
  readonly searchText: string | undefined;
  /** Hears steering as it is typed, while subagents run. */
  onSteering: ((text: string) => void) | undefined;
  /** The user has already agreed to the project's check. */
  wantsCheck = false;
  /** How many candidate fixes have been tested. */
  candidates = 0;
  subagentTool: Tool | undefined;
  readonly usage = noUsage();
  /** A paid model that the turn has used, and whose cost is unknown. */
  unpricedModel: string | undefined;
  /** The error that failed the turn. */
  error: unknown;
  /** The runner's result, unless the turn threw or was cancelled. */
  end: TurnResult | undefined;
  readonly #changed = new Set<string>();
  readonly #abort = new AbortController();
  #skip = new AbortController();
  #receipt: CheckReceipt | undefined;
  #limit: string | undefined;

  /** `mode` may differ from the session's, and decides which tools the model has. */
  constructor(
    public mode: Mode,
    given: { model?: string; grants?: Rule[]; isDialogue?: boolean; isReadOnly?: boolean; searchText?: string } = {},
  ) {
    this.model = given.model;
    this.grants = [...given.grants ?? []];
    this.isDialogue = given.isDialogue ?? false;
    this.isReadOnly = given.isReadOnly ?? false;
    this.searchText = given.searchText;
  }

  steer(text: string): void {
    this.steering.push(text);
    this.onSteering?.(text);
  }

  get signal(): AbortSignal {
    return this.#abort.signal;
  }

  cancel(limit?: string): void {
    if (!this.signal.aborted) this.#limit = limit;
    this.#abort.abort();
  }

  /** Returns a signal that aborts if the user skips the check that is about to run. */
  skippable(): AbortSignal {
    return (this.#skip = new AbortController()).signal;
  }

  skipCheck(): void {
    this.#skip.abort();
  }

  record({ type, data }: EventBody): void {
    if (type === "check.finished") this.#receipt = data;
    const changed = type === "tool.finished" ? data.changed : type === "files.changed" ? data.paths : [];
    if (changed.length) this.#receipt = UNCHECKED;
    changed.forEach((path) => this.#changed.add(path));
    if (type !== "usage.reported") return;
    for (const key of SUMMED) if (data[key]) this.usage[key] = (this.usage[key] ?? 0) + data[key];
    if (data.unpriced) [this.usage.unpriced, this.unpricedModel] = [true, data.model];
  }

  /** Drops files that have been restored to their state before the turn. */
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
