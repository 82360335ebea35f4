import type { History } from "../agent/history.ts";
import type { UndoStack } from "../agent/undo/undo_stack.ts";
import type { Features } from "../config/features.ts";
import type { Paths } from "../config/paths.ts";
import type { Settings } from "../config/schema.ts";
import type { Extensions } from "../extensions/extensions.ts";
import type { Environment } from "../platform/environment.ts";
import type { Emit } from "../protocol/events.ts";
import type { PromptPrefix } from "../protocol/messages.ts";
import type { UserPrompter } from "../protocol/user_prompter.ts";
import type { ProviderRegistry, Route } from "../providers/registry.ts";
import type { Model } from "../providers/model.ts";
import type { ServerSource } from "../providers/server_settings.ts";
import type { Log } from "../store/turn_log.ts";
import type { Effort, Mode, ThemeName, Tier } from "../protocol/choices.ts";
import type { Effect, View } from "../protocol/views.ts";
import type { IndexOutcome } from "../context/index/indexer.ts";
import type { ContextProvider } from "../context/context_provider.ts";
import type { Resumption } from "../store/pauses.ts";
import type { UsageLog } from "../store/usage_log.ts";
import type { Clock } from "../util/time.ts";
import type { Store } from "../store/store.ts";
import type { Policy } from "../safety/policy.ts";
import type { Rule } from "../safety/rules.ts";
import type { Scrub } from "../safety/scrubber.ts";
import type { CallSecrets } from "../tools/pipeline/pipeline.ts";
import type { Quotas } from "../tools/pipeline/quotas.ts";
import type { PermissionRules } from "../tools/pipeline/permission_rules.ts";
import type { Shell } from "../tools/shell/shell.ts";
import type { PathResolver } from "../tools/tool.ts";

/** What the user can turn while a session is open. */
export interface SessionSettings {
  mode: Mode;
  effort: Effort;
  tier: Tier;
  sandbox: boolean;
  /** Turns only read, until the user takes the plan. */
  plan: boolean;
  theme: ThemeName;
  /** The model that was named; with none, kolk picks. */
  model?: string;
}

/** A session's work on the code index. */
export interface IndexJob {
  /** Such as "embedding 40%". Undefined until a pass has taken a while. */
  readonly progress: string | undefined;
  /** Keeps the index up to date from now on. */
  start(): void;
  /** Starts a pass, in place of any that is under way. */
  run(force: boolean): Promise<IndexOutcome>;
  /** Gives whether a pass was under way. */
  stop(): Promise<boolean>;
}

/** A session's models, as far as commands need them. */
export interface ModelAccess {
  readonly providers: ProviderRegistry;
  /** The connection that the next turn would use, if it has been made. */
  readonly current: Route | undefined;
  /** Replaces the session's model while that one is at a limit. */
  standIn: string | undefined;
  /** Has the next turn connect anew, as with a key that has changed. */
  forget(): void;
}

/** What a command may touch of its session. */
export interface CommandContext {
  session: { id: string; project: string; cwd: string };
  /** The front end can show pickers, and carry out effects. */
  interactive: boolean;
  /** The front end can serve the pages, and show a pairing code. */
  servesPages: boolean;
  paths: Paths;
  env: Environment;
  store: Store;
  shell: Shell;
  settings: Settings;
  features: Features;
  history: History;
  rules: PermissionRules;
  quotas: Quotas;
  scrub: Scrub;
  secrets: CallSecrets;
  recall: ContextProvider;
  indexing: IndexJob;
  undoStack(): Promise<UndoStack>;
  resolver: PathResolver;
  /** Whether the floor or a rule keeps a real path from the model. */
  isHidden(path: string): boolean;
  /** For what only the kolk that has the session open may do, such as to allow more. */
  refuseIfRelayed(): void;
  /** Stores the session, under this title, if it has had no turn yet. */
  keep(title: string): void;
  extensions: Extensions;
  /** The whole project is trusted for this run. */
  trustsProject: boolean;
  policy(): Policy;
  /** Takes up the hooks, servers and `continuity` that the user's settings have now. */
  rereadSettings(): Promise<void>;
  /** Aborts on Ctrl+C, and when the session closes. */
  signal: AbortSignal;
  /** What was piped in with the command. */
  input?: string;
  /** Undefined when nobody can be asked. */
  user: UserPrompter | undefined;
  emit: Emit;
  log: Log;
  /** Says how far a long command has come. */
  progress(text: string): void;
  /** Runs work that changes the history or asks the model. It is refused during a turn, and no turn starts before its end. */
  betweenTurns<T>(work: () => T | Promise<T>): Promise<T>;
  prefix(): PromptPrefix;
  source(): ServerSource;
  /** Connects to the model that the next turn would use. */
  model(): Promise<Model>;
  /** Connects to the named model, or else to that one, as its server offers it. */
  connection(name: string | undefined, signal: AbortSignal): Promise<Route>;
  sessionSettings(): SessionSettings;
  changeSettings(dials: Partial<SessionSettings>): void;
  models: ModelAccess;
  /** The models that an orchestrated run may spend on, in words. */
  lane(): Promise<string>;
  usage: UsageLog;
  clock: Clock;
}

/** A command returns data and never draws. It fails by throwing a `KolkError`. */
export interface SlashCommand {
  name: string;
  /** How its arguments are written in the help. */
  usage?: string;
  summary: string;
  run(args: string, context: CommandContext): Answer | TurnCommand | Promise<Answer | TurnCommand>;
}

export type Answer = View & { effect?: Effect };
export type TextAnswer = Extract<Answer, { kind: "text" }>;

/** In place of an answer: the turn that the command stands for. */
export interface TurnCommand {
  kind: "turn";
  prompt: string;
  /** Makes just this turn one for planning. */
  plan?: boolean;
  /** What stands for the prompt before the user. */
  shown?: string;
  /** What a skill or a command file asks for its turn. */
  terms?: { grants: Rule[]; isDialogue: boolean };
  /** Goes on with a kept turn, in place of starting one. */
  resumption?: Resumption;
  /** The prompt is that of a turn which was just undone. It is taken as if typed, for once on this model. */
  again?: { model: string | undefined; input: string | undefined };
  fallback?: Fallback;
  notice?: string;
  /** The prompt is attempted up to so many times, in worktrees. */
  tries?: number;
}

/** What takes the place of a turn that comes to nothing. */
export interface Fallback {
  /** Whether the turn has come to nothing so far. */
  isDue(): boolean;
  /** For the turn's end. Only the first call counts, and it never throws. */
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
