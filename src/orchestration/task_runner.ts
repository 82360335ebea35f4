import { isWithin, resolve } from "../platform/paths.ts";
import { Mutex } from "../util/mutex.ts";
import type { Turn } from "../agent/turn.ts";
import { KolkError, messageOf } from "../protocol/errors.ts";
import { listed } from "../util/text.ts";
import { filesIn, idOf } from "../store/snapshots/change.ts";
import type { OrchestrationParts, SubagentResult, TaskPrompt } from "./parts.ts";
import type { TaskPermissions } from "./task_permissions.ts";
import type { TaskRouter } from "./routing/router.ts";
import type { Job, OrchestrationRun, Terms } from "./orchestration_run.ts";
import { isUsable, type TaskResult, writes } from "./task.ts";
import { termsIn } from "./worktree_tracker.ts";
import type { Seed, Worktree, WorktreeManager } from "./worktrees/worktree_manager.ts";

export interface CrewParts extends OrchestrationParts {
  run: OrchestrationRun;
  router: TaskRouter;
  rights: TaskPermissions;
  trees: WorktreeManager;
}

/** Work in a worktree that has not landed. */
export interface Attempt {
  worktree: Worktree;
  worked: SubagentResult;
  end: TaskResult;
}

interface Apart extends Pick<Terms, "checks" | "temperature"> {
  signal: AbortSignal;
  /** With none, it starts from the project as it is once the task has a seat. */
  seed?: Seed;
}

class NoWorktree extends KolkError {}

/** Gives each task of a run its place to work, and brings its changes home. */
export class TaskRunner {
  /** For whoever changes the user's own tree. */
  readonly #tree = new Mutex();

  constructor(private readonly turn: Turn, private readonly parts: CrewParts) {}

  async do(job: Job, orders: TaskPrompt, checks: boolean): Promise<TaskResult> {
    const { signal } = this.turn;
    const inPlace = async (job: Job): Promise<TaskResult> => {
      const worked = await this.parts.run.work(
        job,
        await this.#seat(job, signal),
        this.#terms(job, checks),
        orders,
        signal,
      );
      return { ...endOf(worked, !writes(job.task)), changed: worked.files_changed };
    };
    if (!writes(job.task)) return await inPlace(job);
    if (job.whyInPlace) return await this.#tree.run(() => inPlace(job));
    try {
      return await this.land(await this.attempt(job, orders, { checks, signal }));
    } catch (error) {
      if (!(error instanceof NoWorktree)) throw error;
      return await this.#tree.run(() => inPlace({ ...job, whyInPlace: takingTurns(error.message) }));
    }
  }

  /** Does a job in a worktree of its own. */
  async attempt(job: Job, orders: TaskPrompt, { checks, temperature, signal, seed }: Apart): Promise<Attempt> {
    const { run, trees } = this.parts;
    const seat = await this.#seat(job, signal);
    const worktree = await trees.open(seed ?? await trees.seed(), job.task.id).catch((error) => {
      seat.release();
      throw new NoWorktree(messageOf(error));
    });
    const terms = termsIn(worktree, { ...this.#terms(job, checks), temperature });
    const worked = await run.work(job, seat, terms, orders, signal);
    return { worktree, worked, end: endOf(worked, false) };
  }

  /** Lands work that is complete, and keeps what cannot land. */
  land({ worktree, worked, end }: Attempt): Promise<TaskResult> {
    return this.#settle(worktree, end, worked.files_changed).catch((error) =>
      keeping(worktree, {
        ...end,
        status: "failed",
        isPartial: false,
        note: `Its change did not land: ${messageOf(error)}`,
      })
    );
  }

  async #settle(worktree: Worktree, end: TaskResult, written: string[]): Promise<TaskResult> {
    if (!isUsable(end)) return (await worktree.changes()).length ? keeping(worktree, end) : end;
    const landing = await this.#tree.run(() => worktree.land());
    if ("conflicts" in landing) {
      const note = `Its change was refused, because it conflicts with other changes to ${listed(landing.conflicts)}.`;
      return keeping(worktree, { ...end, status: "failed", isPartial: false, note });
    }
    const leftOut = [...worktree.generated(), ...landing.leftOut];
    const wasWritten = (entry: string): boolean => written.some((path) => isWithin(resolve("/", entry), `/${path}`));
    const changed = filesIn(landing.changes.filter(({ path, ignored }) => !ignored || written.includes(path)));
    // What the task itself wrote exists only here. What a command has built can be built again.
    const missing = leftOut.filter(wasWritten);
    if (missing.length) {
      return keeping(
        worktree,
        noting({ ...end, changed, status: "failed", isPartial: false }, `These did not land: ${listed(missing)}.`),
      );
    }
    const landed = { ...end, changed };
    const noted = leftOut.length ? noting(landed, `Generated files do not land: ${listed(leftOut)}.`) : landed;
    // A file that the landing deletes may have been moved or packed into what did not land.
    if (leftOut.length && landing.changes.some(({ before, after }) => idOf(before) && !after)) {
      return keeping(worktree, noted);
    }
    void worktree.remove();
    return noted;
  }

  #terms({ task }: Job, checks: boolean): Terms {
    const { workspace, tracker: keeper, rights: { tier } } = this.parts;
    return { workspace, tracker: keeper, tier, checks, readOnly: !writes(task) };
  }

  async #seat(job: Job, signal: AbortSignal): ReturnType<TaskRouter["seat"]> {
    const seat = await this.parts.router.seat(job, signal);
    if (!this.turn.overBudget()) return seat;
    seat.release();
    throw new KolkError("It did not start, since --max-cost is reached.");
  }
}

export function takingTurns(obstacle: string): string {
  return `takes turns in your own tree: ${obstacle}`;
}

function keeping(worktree: Worktree, end: TaskResult): TaskResult {
  return noting(end, `Its work is kept in ${worktree.keep()}`);
}

function noting(end: TaskResult, sentence: string): TaskResult {
  return { ...end, note: end.note ? `${end.note} ${sentence}` : sentence };
}

function endOf({ status, result, reason, cause, check, files_changed }: SubagentResult, readOnly: boolean): TaskResult {
  // A check that the task could not run is left to the turn, which can ask.
  const neededApproval = status === "needs_approval" && cause !== "check";
  const isRed = cause === "check" && check?.state === "red";
  return {
    status: status === "ok" ? "completed" : status === "interrupted" ? "cancelled" : "failed",
    result,
    changed: [],
    note: isRed ? `\`${check.command}\` is red after it${check.note ? `: ${check.note}` : ""}.` : reason,
    neededApproval,
    isPartial: cause === "check" || (neededApproval && (readOnly || files_changed.length > 0)),
  };
}
