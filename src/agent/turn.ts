import type { Hooks } from "../extensions/hooks/hooks.ts";
import type { Effort, Mode } from "../protocol/choices.ts";
import type { Emit } from "../protocol/events.ts";
import type { Attachment } from "../protocol/messages.ts";
import type { UserPrompter } from "../protocol/user_prompter.ts";
import type { Model } from "../providers/model.ts";
import type { Safeguard } from "../safety/safeguards.ts";
import type { Log } from "../store/turn_log.ts";
import type { History } from "./history.ts";
import type { TurnResult, TurnState } from "./turn_state.ts";

/** One prompt and the work on it. Middleware passes on changed copies, which all share one `state`. */
export interface Turn {
  id: string;
  prompt: string;
  /** The start of the prompt that the user wrote. The rest was piped in. */
  typed: string;
  /** The history already has the prompt, and perhaps some of the work, as after a pause or a failover. */
  continued: boolean;
  /** Rejects with the reason if no model can be reached. */
  model(): Promise<Model>;
  mode: Mode;
  effort: Effort;
  /** The turn may only read, and should end with a plan. */
  plan: boolean;
  /** kolk wrote the prompt as an order to change code, so it need not ask whether it is a question. */
  isOrder?: boolean;
  /** Replaces the instruction to plan, for a read-only turn that should end with something else. */
  readOnlyInstruction: string;
  history: History;
  hooks: Pick<Hooks, "prompt" | "stop" | "compact"> | undefined;
  /** What hooks and the front end have attached to the prompt. */
  context: Attachment[];
  /** Undefined in a non-interactive run. */
  user: UserPrompter | undefined;
  signal: AbortSignal;
  /** Usage and changed files reach the turn's outcome through these events. */
  emit: Emit;
  log: Log;
  state: TurnState;
  /** Returns the reason if no further request may be paid for. */
  overBudget(): string | undefined;
}

/** Throws when the turn fails or hits a limit, and throws the signal's reason when it is cancelled. */
export type RunTurn = (turn: Turn) => Promise<TurnResult>;

/** The one way to wrap a turn. It may change the turn, run it several times, or do the work itself. */
export type TurnMiddleware = (turn: Turn, next: RunTurn) => Promise<TurnResult>;

/** What does a turn's work: kolk's own loop, or a vendor's CLI. */
export interface TurnRunner {
  /** Fits into "… cannot enforce the sandbox". */
  readonly name: string;
  readonly enforces: ReadonlySet<Safeguard>;
  run: RunTurn;
}

/** The first middleware is the outermost. */
export function compose(middleware: readonly TurnMiddleware[], run: RunTurn): RunTurn {
  return middleware.reduceRight<RunTurn>((next, wrap) => (turn) => wrap(turn, next), run);
}
