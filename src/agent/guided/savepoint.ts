import { statIfExists } from "../../platform/files.ts";
import { type Change, filesIn, net } from "../../store/snapshots/change.ts";
import { tryOrUndefined } from "../../util/attempt.ts";
import type { Sleep } from "../../util/time.ts";
import type { CallObserver } from "../call_runner.ts";
import type { ChangeTracker } from "../undo/change_tracker.ts";
import { type RestoreReport, waitForNextSecond } from "../undo/file_restorer.ts";

/** Tracks what the model's calls have changed since the last good state, so that it can be rolled back. */
export class Savepoint implements CallObserver {
  #kept: Change[] = [];
  #changes: Change[] = [];
  /** How many changes the turn had when the running call began. */
  #mark: number | undefined;

  constructor(private readonly tracker: ChangeTracker, private readonly sleep: Sleep) {}

  /** The files that differ from the savepoint, relative to the project. */
  get files(): string[] {
    return filesIn(net(this.#changes).filter(({ ignored }) => !ignored));
  }

  started(): void {
    this.#mark = this.tracker.changes().length;
  }

  finished(): void {
    if (this.#mark !== undefined) this.#changes.push(...this.tracker.changes().slice(this.#mark));
    this.#mark = undefined;
  }

  /** Makes the files as they are now the state to go back to. */
  advance(): void {
    this.#kept.push(...this.#changes.splice(0));
  }

  rollBack(): Promise<RestoreReport> {
    return this.tracker.rollBack(this.#changes.splice(0));
  }

  /** Runs something with the files as they were at the savepoint. */
  runAtSavepoint<T>(run: () => Promise<T>): Promise<T> {
    return this.tracker.without(this.#changes, run);
  }

  /** Returns the files that a rollback has restored to their state before the turn. */
  unchangedAfter({ restored }: RestoreReport): string[] {
    return filesIn(restored).filter((path) => !this.#kept.some((change) => change.path === path));
  }

  /** Call this before editing the files at these real paths. */
  waitForNextSecond(paths: readonly string[]): Promise<void> {
    return waitForNextSecond(paths.map((path) => tryOrUndefined(() => statIfExists(path))?.mtime), this.sleep);
  }
}
