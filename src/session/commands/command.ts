import type { PromptAttachment } from "../../protocol/commands.ts";
import { usageError } from "../../protocol/errors.ts";
import type { Emit } from "../../protocol/events.ts";
import type { UserPrompter } from "../../protocol/user_prompter.ts";
import type { Effect, View } from "../../protocol/views.ts";
import type { Rule } from "../../safety/rules.ts";
import type { Resumption } from "../../store/pauses.ts";
import type { SessionServices } from "../services.ts";
import type { SessionSettings } from "../state.ts";

export type ServiceName = keyof SessionServices;

/** One invocation of a command. `Uses` names the session's services that the command may use. */
export interface CommandContext<Uses extends ServiceName = never> {
  services: Pick<SessionServices, Uses>;
  /** Aborts on Ctrl+C, and when the session closes. */
  signal: AbortSignal;
  /** The text that was piped in with the command. */
  input?: string;
  /** Undefined when there is no user to ask. */
  user: UserPrompter | undefined;
  /** Whether the front end can show pickers and apply effects. */
  interactive: boolean;
  /** Whether the front end can serve the web pages and show a pairing code. */
  servesPages: boolean;
  emit: Emit;
  progress(text: string): void;
  /** Throws if the command came from another process or a paired device, which may not widen permissions. */
  refuseIfRelayed(): void;
  /** Changes the session's settings, as far as the command's sender is allowed to. */
  changeSettings(settings: Partial<SessionSettings>): void;
  /** Runs work that changes the history or calls the model. It throws during a turn, and blocks new turns. */
  betweenTurns<T>(work: () => T | Promise<T>): Promise<T>;
  /** Changes the history now, or else as soon as the running turn has ended. */
  afterTurn(change: () => void): void;
}

/** A command returns data and never draws. It fails by throwing a `KolkError`. */
export interface SlashCommand<Uses extends ServiceName = never> {
  name: string;
  /** The synopsis of its arguments in the help. */
  usage?: string;
  summary: string;
  /** A skill or a command file of the same name takes its place. */
  isReplaceable?: boolean;
  run: (args: string, context: CommandContext<Uses>) => Answer | TurnCommand | Promise<Answer | TurnCommand>;
}

export type Answer = View & { effect?: Effect };
export type TextAnswer = Extract<Answer, { kind: "text" }>;

/** The result of a command that starts a turn instead of answering. */
export interface TurnCommand {
  kind: "turn";
  prompt: string;
  /** Runs only this turn in plan mode. */
  plan?: boolean;
  /** What the user sees instead of the prompt. */
  shown?: string;
  /** The permissions and behaviour that a skill or a command file sets for its turn. */
  terms?: { grants: Rule[]; isDialogue: boolean; isReadOnly?: boolean; searchText?: string };
  enclosed?: PromptAttachment[];
  /** Resumes a paused turn instead of starting a new one. */
  resumption?: Resumption;
  /** Set when the prompt is from a turn that was just undone. It is handled as if typed, on this model for one turn. */
  again?: { model: string | undefined; input: string | undefined };
  fallback?: Fallback;
  notice?: string;
  /** The maximum number of attempts, each in its own worktree. */
  tries?: number;
}

/** Restores the previous state if a turn produces nothing. */
export interface Fallback {
  /** Whether the turn has produced nothing so far. */
  isDue(): boolean;
  /** Called at the end of the turn. Only the first call counts, and it never throws. */
  settle(): Promise<void>;
}

export function text(message: string, effect?: Effect): TextAnswer {
  return { kind: "text", text: message, ...effect && { effect } };
}

/** Splits off the first word, in lower case. */
export function firstWord(args: string): [word: string, rest: string] {
  const [, word = "", rest = ""] = /^(\S*)\s*(.*)$/s.exec(args) ?? [];
  return [word.toLowerCase(), rest];
}

/** Guards a command that acts on earlier turns, because it is easy to forget `-r` in a one-shot run. */
export function requireSession(
  name: string,
  { user, services: { store, sessionId, workspace } }: CommandContext<"sessionId" | "store" | "workspace">,
  args = "",
): void {
  if (user || store.sessions.get(sessionId) || !store.sessions.list(workspace.root).length) return;
  const line = args ? `"/${name} ${args}"` : `/${name}`;
  throw usageError(`This session has no turns yet. To use the latest session, run: kolk -r -p ${line}`);
}
