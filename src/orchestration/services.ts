import type { CheckSetup } from "../agent/check/check_runner.ts";
import type { RequestContext } from "../agent/side_request.ts";
import type { ChangeTracker } from "../agent/undo/change_tracker.ts";
import type { Settings } from "../config/schema.ts";
import type { PromptFile } from "../extensions/prompts/prompt_file.ts";
import type { Workspace } from "../platform/workspace.ts";
import type { Tier } from "../protocol/choices.ts";
import type { EventBody, TurnOutcome } from "../protocol/events.ts";
import type { UserPrompter } from "../protocol/user_prompter.ts";
import type { Model } from "../providers/model.ts";
import type { Route } from "../providers/registry.ts";
import type { Policy } from "../safety/policy.ts";
import type { Rule } from "../safety/rules.ts";
import type { RunTable } from "../store/runs.ts";
import type { Change } from "../store/snapshots/change.ts";
import type { TaskRouter } from "./routing/router.ts";
import type { CustomAgent } from "./task.ts";
import type { WorktreeManager } from "./worktrees/worktree_manager.ts";

export interface SubagentOptions {
  title: string;
  workspace: Workspace;
  model: string;
  tier: Tier;
  /** These apply in addition to the session's rules. */
  grants?: Rule[];
  readOnly: boolean;
  network: boolean;
  checks: boolean;
  temperature?: number;
  custom?: CustomAgent;
  /** Set if the user wants to be asked for the task's approvals. */
  approve?: UserPrompter["approve"];
  tracker: ChangeTracker;
  overBudget(): string | undefined;
  onEvent(event: EventBody): void;
}

/** `typed` is the user's own text, so its file mentions are resolved. */
export interface TaskPrompt {
  typed: string;
  input: string;
}

/** Its `reason` omits the advice that a user would get. */
export interface SubagentResult extends TurnOutcome {
  /** The provider's fault or limit, if the model's server failed. */
  providerError?: string;
  checkOutput?: string;
  /** The commands that a rule or the user refused. */
  refused: string[];
}

/** A separate session that runs one task. */
export interface Subagent {
  session: string;
  /** If `model` is given, the subagent continues its earlier work on that model. */
  run(prompt: TaskPrompt, signal: AbortSignal, model?: string): Promise<SubagentResult>;
  /** Passes on what the user has typed. */
  steer(text: string): void;
  close(): Promise<void>;
}

export interface OrchestrationServices {
  session: string;
  workspace: Workspace;
  settings: Settings;
  runs: RunTable;
  agents: readonly PromptFile[];
  check: CheckSetup;
  tracker: ChangeTracker;
  policy(): Policy;
  isSandboxed(): boolean;
  spend(): { spent_usd: number; max_cost_usd?: number };
  routing(): Promise<{ router: TaskRouter; ceiling: Route }>;
  worktrees(): Promise<WorktreeManager>;
  spawn(options: SubagentOptions): Promise<Subagent>;
  /** Runs side requests on a model, outside any conversation. */
  consult<T>(reference: string, role: string, work: (context: RequestContext, model: Model) => Promise<T>): Promise<T>;
  /** Omits the files that the model may not read, and masks secrets. */
  patch(changes: readonly Change[]): Promise<string>;
}
