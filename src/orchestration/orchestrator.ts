import type { Turn } from "../agent/turn.ts";
import type { TurnResult } from "../agent/turn_state.ts";
import { EFFORT_LIMITS } from "../config/effort.ts";
import { orchestrationIn } from "../config/orchestration.ts";
import { join } from "../platform/paths.ts";
import { KolkError, messageOf } from "../protocol/errors.ts";
import { listed, oneLine } from "../util/text.ts";
import { net } from "../store/snapshots/change.ts";
import type { ToolOutput } from "../tools/tool.ts";
import { takingTurns, TaskRunner } from "./task_runner.ts";
import { criticise, hasCritic } from "./critic.ts";
import { reachOf } from "./network.ts";
import type { OrchestrationParts } from "./parts.ts";
import { faultOf, isLastWriter } from "./plan.ts";
import { checkCommand, TaskPermissions } from "./task_permissions.ts";
import type { TaskRouter } from "./routing/router.ts";
import { type Job, OrchestrationRun } from "./orchestration_run.ts";
import { schedule } from "./scheduler.ts";
import type { Plan } from "./subagent_tool.ts";
import { type Task, type TaskResult, writes } from "./task.ts";
import { brief, report } from "./task_prompts.ts";
import type { WorktreeManager } from "./worktrees/worktree_manager.ts";

const ADDRESS = /https?:\/\/[\w.:-]*\w/g;

type Perform = (tasks: Task[]) => Promise<Map<string, TaskResult>>;

/** Carries out the plans of one turn. */
export class Orchestrator {
  readonly #rights: TaskPermissions;
  #wasCriticised = false;
  /** The worktrees of the next run. */
  #prepared: Promise<WorktreeManager> | undefined;
  /** The tasks that were not completed, and that no later run has made up for. */
  readonly #unfinished = new Map<string, TaskResult & { writes: boolean }>();
  /** How many changes the turn had made when its last run ended. */
  #changesAfterRun = 0;

  constructor(private readonly turn: Turn, private readonly parts: OrchestrationParts) {
    this.#rights = new TaskPermissions(turn, parts);
  }

  /** Takes the project's first snapshot while the model is still planning. */
  prepare(): void {
    this.#prepared ??= this.parts.worktrees();
    this.#prepared.then((trees) => trees.obstacle()).catch(() => {});
  }

  async close(): Promise<void> {
    await this.#prepared?.then((trees) => trees.close(), () => {});
  }

  async run({ tasks, commands }: Plan, outputLimit: number): Promise<ToolOutput> {
    const { turn, parts } = this;
    const fault = faultOf(tasks, { mostTasks: EFFORT_LIMITS[turn.effort].tasks, readOnly: turn.plan });
    turn.log("planner_decision", { via: "plan", tasks: tasks.length, accepted: !fault });
    if (fault) throw new KolkError(`The plan was not run. ${fault} Then send it again.`);

    const trees = await (this.#prepared ??= parts.worktrees());
    const hasWriters = tasks.some(writes);
    const [{ router, ceiling }, obstacle, check] = await Promise.all([
      parts.routing(),
      hasWriters ? trees.obstacle() : undefined,
      hasWriters ? checkCommand(parts.check) : undefined,
    ]);
    const run = new OrchestrationRun(turn, parts);
    const crew = new TaskRunner(turn, { ...parts, run, router, trees, rights: this.#rights });
    const perform: Perform = async (planned) => {
      const tasks = planned.map((task) => ({ ...task, job: this.#jobFor(task, router, obstacle) }));
      const jobs = tasks.map(({ job }) => job);
      run.announce(jobs);
      const edits = hasWriters ? obstacle ? "in your own tree" : "in worktrees" : undefined;
      const urls = jobs.flatMap(({ task, reach }) => reach.network && task.prompt.match(ADDRESS) || []);
      await this.#rights.secure({ edits, commands: hasWriters ? [check ?? [], commands].flat() : [], urls });
      const mayCheck = check !== undefined && await this.#rights.allows(check);
      return await schedule(tasks, {
        limit: orchestrationIn(parts.settings).maxConcurrent,
        signal: turn.signal,
        onEnd: (task, end) => run.end(task, end),
        run: (task, inputs) => {
          const { job } = task;
          const terms = [job.reach.sentence, ...mayCheck && writes(task) ? [`The tests run with \`${check}\`.`] : []];
          const { cwd } = parts.workspace;
          const input = brief({ task, inputs, request: turn.prompt, terms, bytes: ceiling.bare.window, cwd });
          return crew.do(job, { typed: "Do one task.", input }, mayCheck && isLastWriter(task, tasks));
        },
      });
    };
    let ends = new Map<string, TaskResult>();
    const remarks: string[] = [];
    try {
      ends = await perform(tasks);
      const order = await this.#criticism(ends, router, remarks);
      const id = ends.has("repair") ? `repair-${run.id}` : "repair";
      if (order) ends = new Map([...ends, ...await perform([{ id, kind: "edit", after: [], prompt: order }])]);
    } finally {
      this.#prepared = undefined;
      await trees.close();
      run.finish(ends.size > 0 && [...ends.values()].every(isComplete));
    }
    const all = [...ends.values()];
    this.#noteEnds(tasks, ends);
    return {
      text: report(ends, remarks, outputLimit),
      failed: !all.every(isComplete),
      changed: [...new Set(all.flatMap(({ changed }) => changed))].map((path) => join(parts.workspace.root, path)),
      neededApproval: all.some(({ neededApproval }) => neededApproval),
    };
  }

  /** An answer cannot make up for a task that was not done. Outside agent mode, the model's own later changes can. */
  conclude(end: TurnResult): TurnResult {
    const unfinished = [...this.#unfinished].filter(([, { isPartial }]) => !(isPartial && end.isGreen));
    if (end.status !== "ok" || !unfinished.length) return end;
    const since = net(this.parts.changes().slice(this.#changesAfterRun));
    if (this.turn.mode !== "agent" && since.some(({ ignored }) => !ignored)) return end;
    const budget = this.turn.overBudget();
    if (budget) return { ...end, status: "stopped", reason: budget };
    return {
      ...end,
      status: "failed",
      reason: `Not every task was done: ${
        listed(unfinished.map(([id, { status }]) => `${id} ${status}`))
      }. /runs has the causes.`,
    };
  }

  /** A run that only reads does not make up for a change that is missing. */
  #noteEnds(tasks: readonly Task[], ends: ReadonlyMap<string, TaskResult>): void {
    const hasChanged = [...ends.values()].some(({ changed }) => changed.length);
    for (const [id, { writes }] of this.#unfinished) {
      if (!writes || hasChanged || ends.has(id)) this.#unfinished.delete(id);
    }
    for (const [id, end] of ends) {
      const task = tasks.find((task) => task.id === id);
      if (!isComplete(end)) this.#unfinished.set(id, { ...end, writes: !task || writes(task) });
    }
    this.#changesAfterRun = this.parts.changes().length;
  }

  #jobFor(task: Task, router: TaskRouter, obstacle: string | undefined): Job {
    const assignment = router.assign(task);
    const reach = reachOf(task.kind, assignment.reference, this.parts);
    return { ...assignment, task, reach, whyInPlace: obstacle && writes(task) ? takingTurns(obstacle) : undefined };
  }

  /** Once a turn, and only of work that is whole: what failed is for the planner to see to. */
  async #criticism(ends: Map<string, TaskResult>, router: TaskRouter, remarks: string[]): Promise<string | undefined> {
    const { turn: { effort, prompt, signal, emit, overBudget }, parts: { consult, patch, changes } } = this;
    const all = [...ends.values()];
    const isDue = hasCritic(effort) && all.every(isComplete) && all.some(({ changed }) => changed.length);
    if (!isDue || this.#wasCriticised || signal.aborted || overBudget()) return undefined;
    this.#wasCriticised = true;
    const { reference } = router.assign({ kind: "critic" });
    try {
      const diff = await patch(changes());
      const order = await consult(reference, "critic", (asker, model) => criticise(asker, model, prompt, diff));
      const verdict = order ? `ordered a repair: ${oneLine(order, 400)}` : "found nothing to repair.";
      emit("notice", { message: `The critic (${reference}) ${verdict}` });
      remarks.push(`A critic read the change, and ${verdict}`);
      return order;
    } catch (error) {
      if (!signal.aborted) emit("warning", { message: `No critic has read the change. ${messageOf(error)}` });
      return undefined;
    }
  }
}

function isComplete({ status }: TaskResult): boolean {
  return status === "completed";
}
