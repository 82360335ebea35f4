export const TASK_KINDS = ["research", "review", "edit", "test", "trivial"] as const;
export type TaskKind = typeof TASK_KINDS[number];

export interface Task {
  id: string;
  prompt: string;
  kind: TaskKind;
  /** The ids of the tasks whose results it needs. */
  after: string[];
  /** The model that the plan asks for. */
  model?: string;
}

export function writes({ kind }: Pick<Task, "kind">): boolean {
  return kind !== "research" && kind !== "review";
}

export interface TaskResult {
  status: "completed" | "failed" | "skipped" | "cancelled";
  /** Its model's answer. */
  result: string;
  /** What it changed in the project, relative to that. */
  changed: string[];
  /** What went wrong or is missing, in whole sentences. */
  note?: string;
  /** Something was refused, because a task never asks. */
  neededApproval?: boolean;
  /** It failed only on a check or on a refused step. Its work lands, so that others can build on it or repair it. */
  isPartial?: boolean;
}

export function isUsable({ status, isPartial }: TaskResult): boolean {
  return status === "completed" || isPartial === true;
}
