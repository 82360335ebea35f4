import type { AccessLimits } from "../safety/policy.ts";

export const TASK_KINDS = ["research", "review", "edit", "test", "trivial"] as const;
export type TaskKind = typeof TASK_KINDS[number];

export interface Task {
  id: string;
  prompt: string;
  kind: TaskKind;
  /** The ids of the tasks that this one depends on. */
  after: string[];
  model?: string;
  /** The name of a custom subagent. */
  agent?: string;
  custom?: CustomAgent;
}

export interface CustomAgent {
  instructions: string;
  mayUse(tool: string): boolean;
  limits: AccessLimits;
}

export function writes({ kind }: Pick<Task, "kind">): boolean {
  return kind !== "research" && kind !== "review";
}

export interface TaskResult {
  status: "completed" | "failed" | "skipped" | "cancelled";
  result: string;
  /** The changed paths, relative to the project root. */
  changed: string[];
  note?: string;
  /** A call was refused because tasks cannot prompt for approval. */
  neededApproval?: boolean;
  /** Only a check or a refused call failed. The work is still merged, so that other tasks can build on it or fix it. */
  isPartial?: boolean;
}

export function isUsable({ status, isPartial }: TaskResult): boolean {
  return status === "completed" || isPartial === true;
}
