import { messageOf } from "../protocol/errors.ts";
import { ancestorsOf } from "./plan.ts";
import { isUsable, type Task, type TaskResult } from "./task.ts";

export interface ScheduleOptions<T extends Task> {
  limit: number;
  signal: AbortSignal;
  /** `inputs` holds the results of the task's dependencies. */
  run(task: T, inputs: ReadonlyMap<string, TaskResult>): Promise<TaskResult>;
  onEnd(task: Task, result: TaskResult): void;
}

/** Runs a valid plan. It resolves only when nothing is running and every task has a result. */
export async function schedule<T extends Task>(
  tasks: readonly T[],
  { limit, signal, run, onEnd }: ScheduleOptions<T>,
): Promise<Map<string, TaskResult>> {
  const results = new Map<string, TaskResult>();
  const running = new Map<Task, Promise<[Task, TaskResult]>>();
  const awaitedBy = (id: string): number => tasks.filter((task) => ancestorsOf(task, tasks).has(id)).length;
  // Tasks with the most dependents start first.
  const waiting = new Set(tasks.toSorted((a, b) => awaitedBy(b.id) - awaitedBy(a.id)));
  const end = (task: Task, result: TaskResult): void => {
    results.set(task.id, result);
    onEnd(task, result);
  };
  const attempt = async (task: T): Promise<[Task, TaskResult]> => {
    try {
      return [task, await run(task, new Map([...results].filter(([id]) => task.after.includes(id))))];
    } catch (error) {
      return [task, signal.aborted ? notRun("cancelled") : notRun("failed", messageOf(error))];
    }
  };
  while (waiting.size || running.size) {
    // A task is sorted after its dependencies, so one pass propagates a failure down a chain.
    for (const task of waiting) {
      const failedDependency = task.after.find((id) => results.has(id) && !isUsable(results.get(id)!));
      if (signal.aborted) end(task, notRun("cancelled"));
      else if (failedDependency !== undefined) {
        end(task, notRun("skipped", `Depends on ${failedDependency}, which did not complete.`));
      } else if (running.size < limit && task.after.every((id) => results.has(id))) running.set(task, attempt(task));
      else continue;
      waiting.delete(task);
    }
    if (!running.size) break;
    const [task, result] = await Promise.race(running.values());
    running.delete(task);
    end(task, result);
  }
  return results;
}

export function notRun(status: TaskResult["status"], note?: string): TaskResult {
  return { status, result: "", changed: [], note };
}
