import { listed } from "../util/text.ts";
import { type Task, writes } from "./task.ts";

export interface PlanLimits {
  maxTasks: number;
  readOnly: boolean;
}

/** Returns what is wrong with a plan, worded for the model that wrote it. */
export function findPlanError(
  tasks: readonly Task[],
  { maxTasks, readOnly }: PlanLimits,
): string | undefined {
  if (!tasks.length) return "The plan has no tasks.";
  if (tasks.length > maxTasks) {
    return `The plan has ${tasks.length} tasks, but this effort level allows ${maxTasks}. Merge some.`;
  }
  const ids = tasks.map(({ id }) => id);
  const twice = ids.find((id, index) => ids.indexOf(id) !== index);
  if (twice !== undefined) return `Two tasks have the id ${twice}. Use unique ids.`;
  for (const { id, after } of tasks) {
    const unknown = after.find((other) => !ids.includes(other));
    if (unknown !== undefined) return `${id} comes after an unknown id, ${unknown}. The ids are: ${listed(ids, 20)}.`;
  }
  const cycle = findCycle(tasks);
  if (cycle) return `The plan has a cycle: ${cycle.join(" after ")}. Drop one of these dependencies.`;
  const writer = readOnly && tasks.find(writes);
  return writer ? `This turn may only read, so the kind of ${writer.id} must be research or review.` : undefined;
}

function findCycle(tasks: readonly Task[]): string[] | undefined {
  for (const { id } of tasks) {
    const paths = [[id]];
    const seen = new Set<string>();
    for (const path of paths) {
      for (const next of tasks.find((task) => task.id === path.at(-1))?.after ?? []) {
        if (next === id) return [...path, id];
        if (!seen.has(next)) paths.push([...path, next]);
        seen.add(next);
      }
    }
  }
  return undefined;
}

export function ancestorsOf(task: Task, tasks: readonly Task[]): Set<string> {
  const found = new Set(task.after);
  for (const id of found) tasks.find((other) => other.id === id)?.after.forEach((next) => found.add(next));
  return found;
}

/** Only the last writer sees all the work, so only it is asked to fix a failing check. */
export function isLastWriter(task: Task, tasks: readonly Task[]): boolean {
  const before = ancestorsOf(task, tasks);
  return writes(task) && tasks.every((other) => other === task || !writes(other) || before.has(other.id));
}
