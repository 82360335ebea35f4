import type { Hooks } from "../extensions/hooks/hooks.ts";
import type { Effort, Mode } from "../protocol/choices.ts";
import type { Emit, TurnOutcome, TurnStatus } from "../protocol/events.ts";
import type { Attachment } from "../protocol/messages.ts";
import type { UserPrompter } from "../protocol/user_prompter.ts";
import type { Model } from "../providers/model.ts";
import type { Safeguard } from "../safety/safeguards.ts";
import type { Log } from "../store/turn_log.ts";
import type { History } from "./history.ts";

export interface Turn {
  id: string;
  prompt: string;
  /** The start of it that the user wrote. The rest was piped in. */
  typed: string;
  /** The history has its prompt already, and perhaps some of its work, perhaps by another runner. */
  continued: boolean;
  /** Rejects with why there is none. */
  model(): Promise<Model>;
  mode: Mode;
  effort: Effort;
  /** It may only read, and is to end on a plan. */
  plan: boolean;
  /** What the model is told of that, where it is to end on something else. */
  readingOrder?: string;
  history: History;
  hooks: Pick<Hooks, "prompt" | "stop" | "compact"> | undefined;
  /** What the hooks add to the prompt, and what the front end has enclosed. */
  context: Attachment[];
  /** Whether a skill has said that the turn is for talking, so that words with no call are a whole answer. */
  isDialogue(): boolean;
  /** Undefined when nobody can be asked. */
  person: UserPrompter | undefined;
  signal: AbortSignal;
  /** Usage and changed files reach the turn's outcome through these events. */
  emit: Emit;
  log: Log;
  /** Gives, and forgets, what the user has typed since the last call. */
  takeSteering(): string[];
  /** A signal that aborts if the user skips the check that is about to run. */
  skippable(): AbortSignal;
  /** Takes files that are again as they were before the turn off its list of changes. */
  forgetChanges(paths: readonly string[]): void;
  /** Why no further request may be paid for, if that is so. */
  overBudget(): string | undefined;
}

export interface TurnResult {
  status: Exclude<TurnStatus, "interrupted">;
  /** The answer. */
  result: string;
  reason?: string;
  cause?: TurnOutcome["cause"];
  /** What the user can do about the reason. It would mislead whoever gave a subagent its task. */
  advice?: string;
  /** Every check passed after the last change. */
  isGreen?: boolean;
}

/** What carries out turns: kolk's own loop over a model, or a program with a loop of its own. */
export interface TurnRunner {
  /** Fits into "… cannot enforce the sandbox". */
  readonly name: string;
  readonly enforces: ReadonlySet<Safeguard>;
  /** Throws when the turn fails or meets a limit, and throws the signal's reason when it is cancelled. */
  run(turn: Turn): Promise<TurnResult>;
}

/** Work of several steps within one turn, so that one undo takes back all of it. It ends and throws as a runner does. */
export type Workflow = (turn: Turn, runner: TurnRunner) => Promise<TurnResult>;
