import type { Turn } from "../agent/turn.ts";
import type { TurnResult } from "../agent/turn_state.ts";
import { EFFORT_LIMITS } from "../config/effort_limits.ts";
import { orchestrationSettings } from "../config/orchestration.ts";
import { join } from "../platform/paths.ts";
import { KolkError, messageOf } from "../protocol/errors.ts";
import { net } from "../store/snapshots/change.ts";
import type { ToolOutput } from "../tools/tool.ts";
import { listed, oneLine } from "../util/text.ts";
import { hasCritic, reviewChange } from "./critic.ts";
import { withCustomAgent } from "./custom_agent.ts";
import { type Job, OrchestrationRun } from "./orchestration_run.ts";
import { findPlanError, isLastWriter } from "./plan.ts";
import type { TaskRouter } from "./routing/router.ts";
import { schedule } from "./scheduler.ts";
import type { OrchestrationServices } from "./services.ts";
import type { Plan } from "./subagent_tool.ts";
import { type Task, type TaskResult, writes } from "./task.ts";
import { checkCommand, networkAccessFor, TaskPermissions } from "./task_permissions.ts";
import { runReport, taskPrompt } from "./task_prompts.ts";
import { inPlaceNote, TaskRunner } from "./task_runner.ts";
import type { WorktreeManager } from "./worktrees/worktree_manager.ts";

const ADDRESS = /https?:\/\/[\w.:-]*\w/g;

type RunTasks = (tasks: Task[]) => Promise<Map<string, TaskResult>>;

/** Runs the subagent plans of one turn. */
export class Orchestrator {
  readonly #permissions: TaskPermissions;
  #wasReviewed = false;
  /** The worktrees of the next run. */
  #prepared: Promise<WorktreeManager> | undefined;
  /** The incomplete tasks that no later run has replaced. */
  readonly #unfinished = new Map<string, TaskResult & { writes: boolean }>();
  #changesAfterRun = 0;

  constructor(private readonly turn: Turn, private readonly services: OrchestrationServices) {
    this.#permissions = new TaskPermissions(turn, services);
  }

  /** Takes the project's first snapshot while the model is still planning. */
  prepare(): void {
    this.#prepared ??= this.services.worktrees();
    this.#prepared.then((worktrees) => worktrees.obstacle()).catch(() => {});
  }

  async close(): Promise<void> {
    await this.#prepared?.then((worktrees) => worktrees.close(), () => {});
  }

  async run({ tasks: given, commands }: Plan, outputLimit: number): Promise<ToolOutput> {
    const { turn, services } = this;
    const tasks = given.map((task) => withCustomAgent(task, services.agents));
    const problem = findPlanError(tasks, { maxTasks: EFFORT_LIMITS[turn.effort].tasks, readOnly: turn.plan });
    turn.log("planner_decision", { via: "plan", tasks: tasks.length, accepted: !problem });
    if (problem) throw new KolkError(`The plan was not run. ${problem} Then send it again.`);

    const worktrees = await (this.#prepared ??= services.worktrees());
    const hasWriters = tasks.some(writes);
    const [{ router, ceiling }, obstacle, check] = await Promise.all([
      services.routing(),
      hasWriters ? worktrees.obstacle() : undefined,
      hasWriters ? checkCommand(services.check) : undefined,
    ]);
    const run = new OrchestrationRun(turn, services);
    const runner = new TaskRunner(turn, services, { run, router, worktrees, permissions: this.#permissions });
    const runTasks: RunTasks = async (planned) => {
      const tasks = planned.map((task) => ({ ...task, job: this.#jobFor(task, router, obstacle) }));
      const jobs = tasks.map(({ job }) => job);
      run.enqueue(jobs);
      const edits = hasWriters ? obstacle ? "in your working tree" : "in worktrees" : undefined;
      const urls = jobs.flatMap(({ task, network }) => network.allowed && task.prompt.match(ADDRESS) || []);
      await this.#permissions.request({ edits, commands: hasWriters ? [check ?? [], commands].flat() : [], urls });
      const mayCheck = check !== undefined && await this.#permissions.allows(check);
      return await schedule(tasks, {
        limit: orchestrationSettings(services.settings).maxConcurrent,
        signal: turn.signal,
        onEnd: (task, result) => run.endTask(task, result),
        run: (task, inputs) => {
          const { job } = task;
          const constraints = [job.network.instruction];
          if (mayCheck && writes(task)) constraints.push(`The tests run with \`${check}\`.`);
          const [bytes, { cwd }] = [ceiling.bare.window, services.workspace];
          const input = taskPrompt({ task, inputs, request: turn.prompt, constraints, bytes, cwd });
          return runner.run(
            job,
            { typed: "Do one task.", input },
            mayCheck && isLastWriter(task, tasks) && task.custom?.mayUse("bash") !== false &&
              !task.custom?.limits.command,
          );
        },
      });
    };
    let results = new Map<string, TaskResult>();
    const remarks: string[] = [];
    try {
      results = await runTasks(tasks);
      const repair = await this.#review(results, router, remarks);
      const id = results.has("repair") ? `repair-${run.id}` : "repair";
      if (repair) results = new Map([...results, ...await runTasks([{ id, kind: "edit", after: [], prompt: repair }])]);
    } finally {
      this.#prepared = undefined;
      await worktrees.close();
      run.finish(results.size > 0 && [...results.values()].every(isComplete));
    }
    const all = [...results.values()];
    this.#trackUnfinished(tasks, results);
    return {
      text: runReport(results, remarks, outputLimit),
      failed: !all.every(isComplete),
      changed: [...new Set(all.flatMap(({ changed }) => changed))].map((path) => join(services.workspace.root, path)),
      neededApproval: all.some(({ neededApproval }) => neededApproval),
    };
  }

  /** Fails the turn if a task is incomplete, unless the model made later changes itself outside agent mode. */
  conclude(result: TurnResult): TurnResult {
    const unfinished = [...this.#unfinished].filter(([, { isPartial }]) => !(isPartial && result.isGreen));
    if (result.status !== "ok" || !unfinished.length) return result;
    const since = net(this.services.tracker.changes().slice(this.#changesAfterRun));
    if (this.turn.mode !== "agent" && since.some(({ ignored }) => !ignored)) return result;
    const budget = this.turn.overBudget();
    if (budget) return { ...result, status: "stopped", reason: budget };
    const tasks = listed(unfinished.map(([id, { status }]) => `${id} ${status}`));
    return { ...result, status: "failed", reason: `Some tasks did not complete: ${tasks}. See /runs for details.` };
  }

  /** A read-only run cannot replace a failed edit. */
  #trackUnfinished(tasks: readonly Task[], results: ReadonlyMap<string, TaskResult>): void {
    const hasChanged = [...results.values()].some(({ changed }) => changed.length);
    for (const [id, { writes }] of this.#unfinished) {
      if (!writes || hasChanged || results.has(id)) this.#unfinished.delete(id);
    }
    for (const [id, result] of results) {
      const task = tasks.find((task) => task.id === id);
      if (!isComplete(result)) this.#unfinished.set(id, { ...result, writes: !task || writes(task) });
    }
    this.#changesAfterRun = this.services.tracker.changes().length;
  }

  #jobFor(task: Task, router: TaskRouter, obstacle: string | undefined): Job {
    const assignment = router.assign(task);
    const network = networkAccessFor(task.kind, assignment.reference, this.services);
    return {
      ...assignment,
      task,
      network,
      whyInPlace: obstacle && writes(task) ? inPlaceNote(obstacle) : undefined,
    };
  }

  /** Asks the critic once per turn, and only if every task completed. Failures are left to the planner. */
  async #review(results: Map<string, TaskResult>, router: TaskRouter, remarks: string[]): Promise<string | undefined> {
    const { turn: { effort, prompt, signal, emit, overBudget }, services: { consult, patch, tracker } } = this;
    const all = [...results.values()];
    const isDue = hasCritic(effort) && all.every(isComplete) && all.some(({ changed }) => changed.length);
    if (!isDue || this.#wasReviewed || signal.aborted || overBudget()) return undefined;
    this.#wasReviewed = true;
    const { reference } = router.assign({ kind: "critic" });
    try {
      const diff = await patch(tracker.changes());
      const repair = await consult(reference, "critic", (context, model) => reviewChange(context, model, prompt, diff));
      const verdict = repair ? `requested a repair: ${oneLine(repair, 400)}` : "found nothing to repair.";
      emit("notice", { message: `The critic (${reference}) ${verdict}` });
      remarks.push(`A critic reviewed the change and ${verdict}`);
      return repair;
    } catch (error) {
      if (!signal.aborted) emit("warning", { message: `The critic could not review the change. ${messageOf(error)}` });
      return undefined;
    }
  }
}

function isComplete({ status }: TaskResult): boolean {
  return status === "completed";
}
