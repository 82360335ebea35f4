// What a session is made from, and what it consists of.
import type { History } from "../agent/history.ts";
import type { TurnRunner, Workflow } from "../agent/runner.ts";
import type { Mechanisms } from "../config/mechanisms.ts";
import type { Extensions } from "../extensions/extensions.ts";
import type { OrchestrationParts, Post, Subagent } from "../orchestration/parts.ts";
import type { Mode } from "../protocol/choices.ts";
import type { Preamble } from "../protocol/messages.ts";
import type { Paths } from "../config/paths.ts";
import type { Environment } from "../platform/environment.ts";
import type { Lock } from "../platform/lock.ts";
import type { Clock } from "../platform/time.ts";
import type { Route } from "../providers/directory.ts";
import type { ProviderParts } from "../providers/provider.ts";
import type { UsageLog } from "../store/usage_log.ts";
import type { Recall } from "../recall/recall.ts";
import type { Policy } from "../safety/policy.ts";
import type { Rule } from "../safety/rules.ts";
import type { Safeguard } from "../safety/safeguards.ts";
import type { Scrub } from "../safety/scrubber.ts";
import type { SessionRecord } from "../store/sessions.ts";
import type { Store } from "../store/store.ts";
import type { ProjectFiles } from "../tools/files/project_files.ts";
import type { SeenFiles } from "../tools/files/seen_files.ts";
import type { Quotas } from "../tools/pipeline/quotas.ts";
import type { RuleBook } from "../tools/pipeline/rule_book.ts";
import type { Shell } from "../tools/shell/shell.ts";
import type { Whereabouts } from "../tools/shell/whereabouts.ts";
import type { Locator } from "../tools/tool.ts";
import type { Agency } from "./agency.ts";
import type { Configuration } from "./configuration.ts";
import type { Indexing } from "./indexing.ts";
import type { SessionLogs } from "./logs.ts";
import type { SessionModels } from "./models.ts";
import type { SessionOptions } from "./options.ts";
import type { RunningTurn } from "./running_turn.ts";
import type { Safekeeping } from "./safekeeping.ts";
import type { Secrets } from "./secrets.ts";
import type { SessionState } from "./state.ts";

export interface Ingredients {
  env: Environment;
  paths: Paths;
  store: Store;
  configuration: Configuration;
  options: SessionOptions;
  clock: Clock;
  addresses: ProviderParts["addresses"];
  resumed?: { record: SessionRecord; lock: Lock };
  /** For a subagent's session. Its `rules` and its commands' `env` are made from its parent's. */
  subagent?: Post & { parent: string; project: string; rules: Rule[]; env: Environment; secrets: Secrets };
}

export interface SessionParts {
  state: SessionState;
  history: History;
  rules: RuleBook;
  quotas: Quotas;
  safekeeping: Safekeeping;
  files(): Promise<ProjectFiles>;
  locator: Locator;
  isHidden(path: string): boolean;
  seen: SeenFiles;
  whereabouts: Whereabouts;
  recall: Recall;
  indexing: Indexing;
  extensions: Extensions;
  policy(): Policy;
  models: SessionModels;
  shell: Shell;
  logs: SessionLogs;
  scrub: Scrub;
  secrets: Secrets;
  mechanisms: Mechanisms;
  preamble(mode: Mode): Preamble;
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
export interface Live {
  warn(message: string): void;
  /** The id of the running turn. */
  turn(): string | undefined;
  notice(message: string): void;
  /** Stops the running turn. */
  halt(reason: string): void;
  spend: OrchestrationParts["spend"];
  spawn(post: Post): Promise<Subagent>;
}
