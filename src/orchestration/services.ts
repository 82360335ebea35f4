import type { RequestContext } from "../agent/side_request.ts";
import type { CheckSetup } from "../agent/check/check_runner.ts";
import type { ChangeTracker } from "../agent/undo/change_tracker.ts";
import type { Settings } from "../config/schema.ts";
import type { Workspace } from "../platform/workspace.ts";
import type { Tier } from "../protocol/choices.ts";
import type { EventBody, TurnOutcome } from "../protocol/events.ts";
import type { Route } from "../providers/registry.ts";
import type { Model } from "../providers/model.ts";
import type { Policy } from "../safety/policy.ts";
import type { Rule } from "../safety/rules.ts";
import type { RunTable } from "../store/runs.ts";
import type { Change } from "../store/snapshots/change.ts";
import type { TaskRouter } from "./routing/router.ts";
import type { WorktreeManager } from "./worktrees/worktree_manager.ts";

/** The terms on which a subagent works. */
export interface SubagentOptions {
  title: string;
  workspace: Workspace;
  model: string;
  tier: Tier;
  /** Beside the session's own rules. */
  grants?: Rule[];
  readOnly: boolean;
  network: boolean;
  /** Whether the project's check follows its changes. */
  checks: boolean;
  /** In place of the model's own. */
  temperature?: number;
  tracker: ChangeTracker;
  overBudget(): string | undefined;
  onEvent(event: EventBody): void;
}

/** `typed` is the user's own, so mentions in it count. */
export interface TaskPrompt {
  typed: string;
  input: string;
}

/** Its `reason` comes without the advice that a user would get. */
export interface SubagentResult extends TurnOutcome {
  /** How the model's server failed, if it did. */
  providerError?: string;
  /** Of the last check that kolk ran. */
  checkOutput?: string;
}

/** A session of its own, for one task. */
export interface Subagent {
  session: string;
  /** Given a `model`, it goes on there with what it has begun. */
  run(prompt: TaskPrompt, signal: AbortSignal, model?: string): Promise<SubagentResult>;
  close(): Promise<void>;
}

/** What a session gives to the runs of one turn. */
export interface OrchestrationServices {
  session: string;
  workspace: Workspace;
  settings: Settings;
  runs: RunTable;
  check: CheckSetup;
  tracker: ChangeTracker;
  policy(): Policy;
  isSandboxed(): boolean;
  spend(): { spent_usd: number; max_cost_usd?: number };
  routing(): Promise<{ router: TaskRouter; ceiling: Route }>;
  worktrees(): Promise<WorktreeManager>;
  spawn(options: SubagentOptions): Promise<Subagent>;
  /** Lends a model for requests apart from any history. */
  consult<T>(reference: string, role: string, work: (context: RequestContext, model: Model) => Promise<T>): Promise<T>;
  /** Without the files that the model may not read, and with secrets masked. */
  patch(changes: readonly Change[]): Promise<string>;
  /** All that the turn has changed so far. */
  changes(): Change[];
}
