import { resolve } from "node:path";
import { isWithin } from "../platform/paths.ts";
import { Turnstile } from "../platform/turnstile.ts";
import type { Turn } from "../agent/runner.ts";
import { KolkError, messageOf } from "../protocol/errors.ts";
import { listed } from "../protocol/text.ts";
import { isOfFile } from "../store/snapshots/change.ts";
import type { OrchestrationParts, Orders, Worked } from "./parts.ts";
import type { Rights } from "./rights.ts";
import type { Router } from "./routing/router.ts";
import type { Job, Run, Terms } from "./run.ts";
import { type TaskEnd, writes } from "./task.ts";
import { termsIn } from "./worktree_keeper.ts";
import type { Worktree, Worktrees } from "./worktrees/worktrees.ts";

const CACHE = /(?:^|\/)(?:__pycache__|\.\w*_?cache)(?:\/|$)|\.pyc$/;

export interface CrewParts extends OrchestrationParts {
  run: Run;
  router: Router;
  rights: Rights;
  trees: Worktrees;
}

/** Gives each task of a plan its place to work, and brings its changes home. */
export class Crew {
  /** For whoever changes the user's own tree. */
  readonly #tree = new Turnstile();

  constructor(private readonly turn: Turn, private readonly parts: CrewParts) {}

  async do(job: Job, orders: Orders, checks: boolean): Promise<TaskEnd> {
    const { turn: { signal }, parts: { run, rights: { tier }, trees, workspace, keeper } } = this;
    const terms: Terms = { workspace, keeper, tier, checks, readOnly: !writes(job.task) };
    const inPlace = async (job: Job): Promise<TaskEnd> => {
      const worked = await run.work(job, await this.#seat(job), terms, orders, signal);
      return { ...endOf(worked, terms.readOnly), changed: worked.files_changed };
    };
    if (terms.readOnly) return await inPlace(job);
    if (job.remark) return await this.#tree.pass(() => inPlace(job));

    const seat = await this.#seat(job);
    let worktree: Worktree;
    try {
      worktree = await trees.open(await trees.seed(), job.task.id);
    } catch (error) {
      seat.release();
      return await this.#tree.pass(() => inPlace({ ...job, remark: takingTurns(messageOf(error)) }));
    }
    const worked = await run.work(job, seat, termsIn(worktree, terms), orders, signal);
    const end = endOf(worked, false);
    return await this.#settle(worktree, end, worked.files_changed).catch((error) =>
      keeping(worktree, { ...end, status: "failed", note: `Its change did not land: ${messageOf(error)}` })
    );
  }

  async #settle(worktree: Worktree, end: TaskEnd, written: string[]): Promise<TaskEnd> {
    if (end.status !== "completed") return (await worktree.changes()).length ? await keeping(worktree, end) : end;
    const [landing, ignored] = await Promise.all([
      this.#tree.pass(() => land(worktree, this.parts)),
      worktree.ignored().catch(() => []),
    ]);
    if ("conflicts" in landing) return await keeping(worktree, { ...end, ...refused(landing.conflicts) });
    const left = ignored.filter((path) => !CACHE.test(path));
    const note = [end.note, left.length && `Ignored files do not land: ${listed(left)}.`].filter(Boolean).join(" ");
    const landed = { ...end, ...landing, note: note || undefined };
    // What a command has built can be built again.
    const wasWritten = (entry: string): boolean => written.some((path) => isWithin(resolve("/", entry), `/${path}`));
    if (left.some(wasWritten)) return await keeping(worktree, landed);
    void worktree.remove();
    return landed;
  }

  async #seat(job: Job): ReturnType<Router["seat"]> {
    const seat = await this.parts.router.seat(job, this.turn.signal);
    if (!this.turn.overBudget()) return seat;
    seat.release();
    throw new KolkError("It did not start, since --max-cost is reached.");
  }
}

export function takingTurns(obstacle: string): string {
  return `takes turns in your own tree: ${obstacle}`;
}

export async function land(
  worktree: Worktree,
  { record }: Pick<OrchestrationParts, "record">,
): Promise<{ changed: string[] } | { conflicts: string[] }> {
  const landing = await worktree.land();
  if ("conflicts" in landing) return landing;
  record(landing.changes);
  return { changed: landing.changes.filter(isOfFile).map(({ path }) => path) };
}

export function refused(conflicts: readonly string[]): Pick<TaskEnd, "status" | "note"> {
  return {
    status: "failed",
    note: `Its change was refused, since it does not fit with others to ${listed(conflicts)}.`,
  };
}

export async function keeping(worktree: Worktree, end: TaskEnd): Promise<TaskEnd> {
  return { ...end, note: [end.note, `Its work is kept in ${await worktree.keep()}`].filter(Boolean).join(" ") };
}

/** Work that was done counts, though its check is red or a step was refused: the note says so. */
export function endOf({ status, result, reason, cause, check, files_changed }: Worked, readOnly: boolean): TaskEnd {
  const isRed = cause === "check";
  const neededApproval = status === "needs_approval";
  const isDone = status === "ok" || isRed || (neededApproval && (readOnly || files_changed.length > 0));
  const note = isRed ? `\`${check?.command}\` is red after it.` : reason;
  return {
    status: isDone ? "completed" : status === "interrupted" ? "cancelled" : "failed",
    result,
    changed: [],
    note,
    neededApproval,
  };
}
