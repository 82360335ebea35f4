// What a session is made from, and what it consists of.
import type { History } from "../agent/history.ts";
import type { TurnRunner, Workflow } from "../agent/turn.ts";
import type { Features } from "../config/features.ts";
import type { Extensions } from "../extensions/extensions.ts";
import type { OrchestrationParts, Subagent, SubagentOptions } from "../orchestration/parts.ts";
import type { Mode } from "../protocol/choices.ts";
import type { PromptPrefix } from "../protocol/messages.ts";
import type { Paths } from "../config/paths.ts";
import type { Environment } from "../platform/environment.ts";
import type { Lock } from "../platform/lock.ts";
import type { Clock } from "../util/time.ts";
import type { Route } from "../providers/registry.ts";
import type { ProviderParts } from "../providers/provider.ts";
import type { UsageLog } from "../store/usage_log.ts";
import type { ContextProvider } from "../context/context_provider.ts";
import type { Policy } from "../safety/policy.ts";
import type { Rule } from "../safety/rules.ts";
import type { Safeguard } from "../safety/safeguards.ts";
import type { Scrub } from "../safety/scrubber.ts";
import type { SessionRecord } from "../store/sessions.ts";
import type { Store } from "../store/store.ts";
import type { ProjectFiles } from "../tools/files/project_files.ts";
import type { SeenFiles } from "../tools/files/seen_files.ts";
import type { Quotas } from "../tools/pipeline/quotas.ts";
import type { PermissionRules } from "../tools/pipeline/permission_rules.ts";
import type { Shell } from "../tools/shell/shell.ts";
import type { WorkingDirectory } from "../tools/shell/working_directory.ts";
import type { PathResolver } from "../tools/tool.ts";
import type { Agency } from "./agency.ts";
import type { Configuration } from "./configuration.ts";
import type { BackgroundIndexer } from "./background_indexer.ts";
import type { SessionLogs } from "./logs.ts";
import type { SessionModels } from "./models.ts";
import type { SessionOptions } from "./options.ts";
import type { RunningTurn } from "./running_turn.ts";
import type { UndoTracker } from "./undo_tracker.ts";
import type { SessionSecrets } from "./secrets.ts";
import type { SessionState } from "./state.ts";

export interface SessionInit {
  env: Environment;
  paths: Paths;
  store: Store;
  configuration: Configuration;
  options: SessionOptions;
  clock: Clock;
  addresses: ProviderParts["addresses"];
  resumed?: { record: SessionRecord; lock: Lock };
  /** For a subagent's session. Its `rules` and its commands' `env` are made from its parent's. */
  subagent?: SubagentOptions & {
    parent: string;
    project: string;
    rules: Rule[];
    env: Environment;
    secrets: SessionSecrets;
  };
}

export interface SessionServices {
  state: SessionState;
  history: History;
  rules: PermissionRules;
  quotas: Quotas;
  undo: UndoTracker;
  files(): Promise<ProjectFiles>;
  locator: PathResolver;
  isHidden(path: string): boolean;
  seen: SeenFiles;
  workingDirectory: WorkingDirectory;
  recall: ContextProvider;
  indexing: BackgroundIndexer;
  extensions: Extensions;
  policy(): Policy;
  models: SessionModels;
  shell: Shell;
  logs: SessionLogs;
  scrub: Scrub;
  secrets: SessionSecrets;
  features: Features;
  preamble(mode: Mode): PromptPrefix;
  /** What does a turn on this connection. */
  runnerFor(route: Route | undefined): Promise<TurnRunner>;
  saga(running: RunningTurn, isResumed: boolean): Promise<Workflow>;
  usage: UsageLog;
  /** A subagent has none, so they do not nest. */
  agency: Agency | undefined;
  /** What the flags and settings count on the runner to enforce. */
  safeguards(): Safeguard[];
}

/** What the parts need of the running session. */
export interface SessionCallbacks {
  warn(message: string): void;
  /** The id of the running turn. */
  turn(): string | undefined;
  notice(message: string): void;
  /** Stops the running turn. */
  halt(reason: string): void;
  spend: OrchestrationParts["spend"];
  spawn(post: SubagentOptions): Promise<Subagent>;
}
