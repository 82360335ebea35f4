import { isWithin, resolve } from "../platform/paths.ts";
import { Turnstile } from "../platform/turnstile.ts";
import type { Turn } from "../agent/runner.ts";
import { KolkError, messageOf } from "../protocol/errors.ts";
import { listed } from "../protocol/text.ts";
import { filesIn, idOf } from "../store/snapshots/change.ts";
import type { OrchestrationParts, Orders, Worked } from "./parts.ts";
import type { Rights } from "./rights.ts";
import type { Router } from "./routing/router.ts";
import type { Job, Run, Terms } from "./run.ts";
import { isUsable, type TaskEnd, writes } from "./task.ts";
import { termsIn } from "./worktree_keeper.ts";
import type { Seed, Worktree, Worktrees } from "./worktrees/worktrees.ts";

export interface CrewParts extends OrchestrationParts {
  run: Run;
  router: Router;
  rights: Rights;
  trees: Worktrees;
}

/** Work in a worktree that has not landed. */
export interface Attempt {
  worktree: Worktree;
  worked: Worked;
  end: TaskEnd;
}

interface Apart extends Pick<Terms, "checks" | "temperature"> {
  signal: AbortSignal;
  /** With none, it starts from the project as it is once the task has a seat. */
  seed?: Seed;
}

class NoWorktree extends KolkError {}

/** Gives each task of a run its place to work, and brings its changes home. */
export class Crew {
  /** For whoever changes the user's own tree. */
  readonly #tree = new Turnstile();

  constructor(private readonly turn: Turn, private readonly parts: CrewParts) {}

  async do(job: Job, orders: Orders, checks: boolean): Promise<TaskEnd> {
    const { signal } = this.turn;
    const inPlace = async (job: Job): Promise<TaskEnd> => {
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
    if (job.whyInPlace) return await this.#tree.pass(() => inPlace(job));
    try {
      return await this.bringHome(await this.attempt(job, orders, { checks, signal }));
    } catch (error) {
      if (!(error instanceof NoWorktree)) throw error;
      return await this.#tree.pass(() => inPlace({ ...job, whyInPlace: takingTurns(error.message) }));
    }
  }

  /** Does a job in a worktree of its own. */
  async attempt(job: Job, orders: Orders, { checks, temperature, signal, seed }: Apart): Promise<Attempt> {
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
  bringHome({ worktree, worked, end }: Attempt): Promise<TaskEnd> {
    return this.#settle(worktree, end, worked.files_changed).catch((error) =>
      keeping(worktree, {
        ...end,
        status: "failed",
        isPartial: false,
        note: `Its change did not land: ${messageOf(error)}`,
      })
    );
  }

  async #settle(worktree: Worktree, end: TaskEnd, written: string[]): Promise<TaskEnd> {
    if (!isUsable(end)) return (await worktree.changes()).length ? keeping(worktree, end) : end;
    const landing = await this.#tree.pass(() => worktree.land());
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
    const { workspace, keeper, rights: { tier } } = this.parts;
    return { workspace, keeper, tier, checks, readOnly: !writes(task) };
  }

  async #seat(job: Job, signal: AbortSignal): ReturnType<Router["seat"]> {
    const seat = await this.parts.router.seat(job, signal);
    if (!this.turn.overBudget()) return seat;
    seat.release();
    throw new KolkError("It did not start, since --max-cost is reached.");
  }
}

export function takingTurns(obstacle: string): string {
  return `takes turns in your own tree: ${obstacle}`;
}

function keeping(worktree: Worktree, end: TaskEnd): TaskEnd {
  return noting(end, `Its work is kept in ${worktree.keep()}`);
}

function noting(end: TaskEnd, sentence: string): TaskEnd {
  return { ...end, note: end.note ? `${end.note} ${sentence}` : sentence };
}

function endOf({ status, result, reason, cause, check, files_changed }: Worked, readOnly: boolean): TaskEnd {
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
