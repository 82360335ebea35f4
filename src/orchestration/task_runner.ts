import type { Turn } from "../agent/turn.ts";
import { type ChangeTracker, withTrack } from "../agent/undo/change_tracker.ts";
import { isWithin, join, resolve } from "../platform/paths.ts";
import { KolkError, messageOf } from "../protocol/errors.ts";
import { literalPath } from "../safety/glob.ts";
import { parseRule } from "../safety/rules.ts";
import { filesIn, idOf } from "../store/snapshots/change.ts";
import type { RunCall } from "../tools/pipeline/pipeline.ts";
import { Mutex } from "../util/mutex.ts";
import { listed } from "../util/text.ts";
import type { Job, OrchestrationRun, TaskOptions } from "./orchestration_run.ts";
import type { TaskRouter } from "./routing/router.ts";
import type { OrchestrationServices, SubagentResult, TaskPrompt } from "./services.ts";
import { isUsable, type TaskResult, writes } from "./task.ts";
import type { TaskPermissions } from "./task_permissions.ts";
import type { Seed } from "./worktrees/seed.ts";
import type { Worktree, WorktreeManager } from "./worktrees/worktree_manager.ts";

export interface TaskRunnerDeps {
  run: OrchestrationRun;
  router: TaskRouter;
  permissions: TaskPermissions;
  worktrees: WorktreeManager;
}

export interface Attempt {
  worktree: Worktree;
  outcome: SubagentResult;
  result: TaskResult;
}

interface AttemptOptions extends Pick<TaskOptions, "checks" | "temperature"> {
  signal: AbortSignal;
  /** The default is the project's state when the task starts. */
  seed?: Seed;
}

class WorktreeUnavailable extends KolkError {}

/** Runs a task, in a worktree if it writes, and merges the result into the project. */
export class TaskRunner {
  /** This is held while changing the user's working tree. */
  readonly #projectLock = new Mutex();

  constructor(
    private readonly turn: Turn,
    private readonly services: OrchestrationServices,
    private readonly deps: TaskRunnerDeps,
  ) {}

  async run(job: Job, prompt: TaskPrompt, checks: boolean): Promise<TaskResult> {
    const { signal } = this.turn;
    const inPlace = async (job: Job): Promise<TaskResult> => {
      const lease = await this.#acquire(job, signal);
      const outcome = await this.deps.run.runJob(job, lease, this.#optionsFor(job, checks), prompt, signal);
      return { ...toTaskResult(outcome, !writes(job.task)), changed: outcome.files_changed };
    };
    if (!writes(job.task)) return await inPlace(job);
    if (job.whyInPlace) return await this.#projectLock.run(() => inPlace(job));
    try {
      return await this.merge(await this.attempt(job, prompt, { checks, signal }));
    } catch (error) {
      if (!(error instanceof WorktreeUnavailable)) throw error;
      return await this.#projectLock.run(() => inPlace({ ...job, whyInPlace: inPlaceNote(error.message) }));
    }
  }

  async attempt(
    job: Job,
    prompt: TaskPrompt,
    { checks, temperature, signal, seed }: AttemptOptions,
  ): Promise<Attempt> {
    const { run, worktrees } = this.deps;
    const lease = await this.#acquire(job, signal);
    const worktree = await worktrees.open(seed ?? await worktrees.seed(), job.task.id).catch((error) => {
      lease.release();
      throw new WorktreeUnavailable(messageOf(error));
    });
    const options = optionsInWorktree(worktree, { ...this.#optionsFor(job, checks), temperature });
    const outcome = await run.runJob(job, lease, options, prompt, signal);
    return { worktree, outcome, result: toTaskResult(outcome, false) };
  }

  /** Merges usable work, and keeps the worktree if it cannot be merged. */
  merge({ worktree, outcome, result }: Attempt): Promise<TaskResult> {
    return this.#merge(worktree, result, outcome.files_changed)
      .catch((error) => notMerged(worktree, result, `The changes were not merged: ${messageOf(error)}`));
  }

  async #merge(worktree: Worktree, result: TaskResult, written: string[]): Promise<TaskResult> {
    if (!isUsable(result)) return (await worktree.changes()).length ? withKeptWorktree(worktree, result) : result;
    const merged = await this.#projectLock.run(() => worktree.merge());
    if ("conflicts" in merged) {
      const paths = listed(merged.conflicts);
      return notMerged(worktree, result, `The changes were not merged because they conflict with others in ${paths}.`);
    }
    const leftOut = [...worktree.generated(), ...merged.leftOut];
    const wasWritten = (entry: string): boolean => written.some((path) => isWithin(resolve("/", entry), `/${path}`));
    const changed = filesIn(merged.changes.filter(({ path, ignored }) => !ignored || written.includes(path)));
    // A file that the task wrote exists only in the worktree, but build output can be rebuilt.
    const missing = leftOut.filter(wasWritten);
    const applied = { ...result, changed };
    if (missing.length) return notMerged(worktree, applied, withNote(result, `Not merged: ${listed(missing)}.`).note);
    const noted = leftOut.length ? withNote(applied, `Generated files were not merged: ${listed(leftOut)}.`) : applied;
    // A deleted file may have been moved or packed into something that was not merged.
    if (leftOut.length && merged.changes.some(({ before, after }) => idOf(before) && !after)) {
      return withKeptWorktree(worktree, noted);
    }
    void worktree.remove();
    return noted;
  }

  #optionsFor({ task }: Job, checks: boolean): TaskOptions {
    const { workspace, tracker } = this.services;
    return { workspace, tracker, tier: this.deps.permissions.tier, checks, readOnly: !writes(task) };
  }

  async #acquire(job: Job, signal: AbortSignal): ReturnType<TaskRouter["acquire"]> {
    const lease = await this.deps.router.acquire(job, signal);
    if (!this.turn.overBudget()) return lease;
    lease.release();
    throw new KolkError("The task did not start because --max-cost was reached.");
  }
}

export function inPlaceNote(obstacle: string): string {
  return `runs one at a time in your working tree: ${obstacle}`;
}

function notMerged(worktree: Worktree, result: TaskResult, note: string | undefined): TaskResult {
  return withKeptWorktree(worktree, { ...result, status: "failed", isPartial: false, note });
}

function withKeptWorktree(worktree: Worktree, result: TaskResult): TaskResult {
  return withNote(result, `The work is kept in ${worktree.keep()}`);
}

function withNote(result: TaskResult, sentence: string): TaskResult {
  return { ...result, note: result.note ? `${result.note} ${sentence}` : sentence };
}

function toTaskResult(
  { status, result, reason, cause, check, files_changed, refused }: SubagentResult,
  readOnly: boolean,
): TaskResult {
  if (status === "ok" && refused.length && !readOnly) {
    const note = `Refused: ${listed(refused.map((command) => `\`${command}\``), 3)}.`;
    return { status: "failed", result, changed: [], note, isPartial: true };
  }
  // A check that the task could not run is left to the turn, which can prompt.
  const neededApproval = status === "needs_approval" && cause !== "check";
  const isRed = cause === "check" && check?.state === "red";
  return {
    status: status === "ok" ? "completed" : status === "interrupted" ? "cancelled" : "failed",
    result,
    changed: [],
    note: isRed ? `\`${check.command}\` failed after the task${check.note ? `: ${check.note}` : ""}.` : reason,
    neededApproval,
    isPartial: cause === "check" || (neededApproval && (readOnly || files_changed.length > 0)),
  };
}

/** A task in a worktree may also read the linked dependency folders. */
function optionsInWorktree(worktree: Worktree, options: TaskOptions): TaskOptions {
  const { workspace: { root }, tracker: outer } = options;
  const reads = worktree.linked.map((folder) =>
    parseRule(`allow read(${literalPath(join(root, folder))}/**)`, "session")
  );
  return { ...options, workspace: worktree.workspace, tracker: trackerIn(worktree, root, outer), grants: reads };
}

/** Changes in the worktree join the turn only when merged. Writes elsewhere go to the `outer` tracker. */
function trackerIn(worktree: Worktree, project: string, outer: ChangeTracker): ChangeTracker {
  const { tracker, workspace: { root } } = worktree;
  return withTrack(tracker, async (access, setting, run) => {
    if (access.kind === "command") {
      const covering = (inner: RunCall, path: string): RunCall => () =>
        outer.track({ kind: "write", path }, setting, inner);
      return await tracker.track(access, setting, worktree.writtenOutside(access.command).reduce(covering, run));
    }
    if (access.kind !== "write") return await run();
    if (isWithin(root, access.path)) return await tracker.track(access, setting, run);
    if (!isWithin(project, access.path)) return await outer.track(access, setting, run);
    throw new KolkError(
      "That file is shared with the user's working tree. Change your copy, by a relative path.",
    );
  });
}
