import { isAbsolute } from "../../platform/paths.ts";
import type { Journal } from "../../store/change_log.ts";
import {
  type Change,
  type Effects,
  idOf,
  inodeOf,
  inverted,
  net,
  same,
  type Version,
} from "../../store/snapshots/change.ts";
import { LiveFiles, permissionsOf } from "../../store/snapshots/live_files.ts";
import { RescueFolder } from "../../store/snapshots/rescue_folder.ts";
import { restore, type RestoreFailure } from "../../store/snapshots/restore.ts";
import { planRevert, type RevertPlan } from "../../store/snapshots/revert_plan.ts";
import type { SnapshotStore } from "../../store/snapshots/snapshot_store.ts";
import type { Store } from "../../store/store.ts";
import { tryOrUndefined } from "../../util/attempt.ts";
import { listed } from "../../util/text.ts";
import { type Sleep, sleep } from "../../util/time.ts";
import { gitPath } from "./git_folder.ts";
import { isCache } from "./project_scope.ts";

/** How to treat files that somebody else has also changed. A function decides, or throws to cancel. */
export type OnConflict = "keep" | "overwrite" | ((conflicts: string[]) => Promise<"keep" | "overwrite">);

export interface RestoreReport {
  restored: Change[];
  /** Files that keep somebody else's changes. */
  kept: string[];
  gaps: string[];
  failures: string[];
  /** Whether something stays lost. */
  lost: boolean;
  /** Whether some files are still to be restored, once the cause of the failures is fixed. */
  isUnfinished: boolean;
  /** The folder with what was removed or overwritten. */
  rescue?: string;
}

export interface RestorerDeps {
  store: Store;
  snapshots: SnapshotStore;
  /** The session that owns the journals. */
  session: string;
  places: { readonly root: string };
}

/**
 * Restores a project's files from the store. Each change is journaled first, so a crash at any point is recoverable.
 */
export class FileRestorer {
  constructor(private readonly deps: RestorerDeps) {}

  /** Reverts these effects, newest first. `commit` runs in the transaction that journals the restore. */
  revert(
    effects: readonly Effects[],
    onConflict: OnConflict,
    journal: Journal,
    commit: (steps: Change[][]) => void,
  ): Promise<RestoreReport> {
    const { store, snapshots, session } = this.deps;
    const lists = effects.map(({ changes }) => changes);
    return snapshots.using(async () => {
      const first = this.#plan(lists, onConflict === "overwrite");
      const visible = new Set(lists.flat().filter(isWorthAsking).map(({ path }) => path));
      const asked = typeof onConflict === "function" ? first.conflicts.filter((path) => visible.has(path)) : [];
      const answer = typeof onConflict !== "function" ? onConflict : asked.length ? await onConflict(asked) : "keep";
      // Files may have changed again while the question was open.
      const plan = asked.length ? this.#plan(lists, answer === "overwrite") : first;

      const rescue = new RescueFolder(snapshots, store.now());
      const concurrent = effects.flatMap(({ concurrent = [] }) => concurrent);
      for (const { path, version } of plan.skipped) rescue.keepVersion(path, version);
      for (const { path, before } of concurrent) rescue.keepVersion(path, before);
      const disk = new LiveFiles(this.deps.places.root, snapshots);
      const spared = keepMovedInFolders(plan.steps, disk);
      // A rollback is a step of its turn, so undoing that turn would move the repository back.
      const { steps, moved, left: repositories } = journal === "restore"
        ? removeNewRepositories(spared.steps, disk, rescue)
        : { steps: spared.steps, moved: [], left: [] };
      const changes = net(steps.flat());
      store.db.transaction(() => {
        store.changes.journal(journal, session, changes);
        commit(steps);
      });
      const done = this.#finish(journal, journal === "turn", rescue);
      const left = this.#leftovers(plan, changes, concurrent);
      return {
        ...done,
        kept: answer === "overwrite" ? [] : plan.conflicts,
        gaps: [
          ...new Set([
            ...sentence("The new repository was also removed", moved),
            ...sentence("The new repository was left in place", repositories),
            ...spared.gaps,
            ...left.gaps,
            ...effects.flatMap(({ gaps }) => gaps),
          ]),
        ],
        lost: done.lost || spared.gaps.length > 0 || left.lost || effects.some(({ lost }) => lost),
      };
    });
  }

  /** Reverts part of the running turn, as a further step of that turn. What others have changed since is kept. */
  async rollBack(turn: string, effects: Effects): Promise<RestoreReport> {
    const { store, places: { root } } = this.deps;
    await this.#avoidStaleCaches(inverted(net(effects.changes)));
    return await this.revert([{ ...effects, concurrent: [] }], "keep", "turn", (steps) => {
      store.changes.add(turn, root, { changes: steps.flat(), gaps: [] });
    });
  }

  /** Reverts these changes of the running turn, runs something, and then reapplies them. */
  without<T>(turn: string, made: Change[], run: () => Promise<T>, warn: (message: string) => void): Promise<T> {
    const { store, snapshots, session, places: { root } } = this.deps;
    return snapshots.using(async () => {
      await this.#avoidStaleCaches(inverted(net(made)));
      const back = this.#plan([made], false).steps.flat();
      const entry = store.db.transaction(() => {
        store.changes.add(turn, root, { changes: back, gaps: [] });
        return store.changes.journal("turn", session, inverted(back));
      });
      try {
        const [failure] = restore(root, back, snapshots).values();
        if (failure) throw new Error(failure.message);
        return await run();
      } finally {
        await this.#avoidStaleCaches(inverted(back));
        const disk = new LiveFiles(root, snapshots);
        const forth = inverted(back).map((change) => {
          const now = disk.save(change.path);
          return same(now, change.before) ? change : { ...change, before: now };
        });
        // The turn's version comes back in any case, so whatever was written meanwhile is kept.
        const rescue = new RescueFolder(snapshots, store.now());
        const overwritten = forth.filter(({ before, after }, index) =>
          !same(before, back[index]?.after ?? null) && !same(before, after)
        );
        for (const { path, before } of overwritten) rescue.keepVersion(path, before);
        store.changes.add(turn, root, { changes: net(forth), gaps: [] });
        const failures = restore(root, forth, snapshots);
        for (const { path, after } of forth) if (failures.has(path)) rescue.keepVersion(path, after);
        store.changes.remove(entry);
        const paths = listed([...new Set([...overwritten.map(({ path }) => path), ...failures.keys()])]);
        if (rescue.folder) warn(`${paths} changed during the check. The other version is in ${rescue.folder}`);
      }
    });
  }

  /** Applies changes from elsewhere as a step of a turn, either all or none. Returns the paths that failed. */
  apply(turn: string, changes: Change[]): string[] {
    const { store, snapshots, session, places: { root } } = this.deps;
    const [step, entry] = store.db.transaction(() => [
      store.changes.add(turn, root, { changes, gaps: [] }),
      store.changes.journal("turn", session, changes),
    ]);
    const failed = [...restore(root, changes, snapshots)].filter(([, { message }]) => message).map(([path]) => path);
    // If reverting them fails too, the step stays recorded for /undo.
    if (failed.length && !restore(root, inverted(changes), snapshots).size) store.changes.remove(step);
    store.changes.remove(entry);
    return failed;
  }

  /**
   * Finishes what a crash or a failure has left in a journal. What fails again stays there, unless `giveUp` is set.
   * Returns undefined if the journal is empty.
   */
  async finish(journal: Journal, giveUp: boolean): Promise<RestoreReport | undefined> {
    const { store, snapshots, session } = this.deps;
    if (!store.changes.journaled(journal, session).length) return undefined;
    const report = await snapshots.using(() => this.#finish(journal, giveUp, new RescueFolder(snapshots, store.now())));
    const earlier =
      `Files that the earlier attempt removed or overwrote are in a separate folder in ${snapshots.rescued}`;
    return journal === "restore" ? { ...report, gaps: [earlier] } : report;
  }

  #finish(journal: Journal, giveUp: boolean, rescue: RescueFolder): RestoreReport {
    const { store, snapshots, session, places: { root } } = this.deps;
    const changes = store.changes.journaled(journal, session);
    const failures = restore(root, changes, snapshots, rescue);
    const kindOf = ({ path }: Change): RestoreFailure["kind"] | undefined => failures.get(path)?.kind;
    const rest = giveUp ? [] : changes.filter((change) => kindOf(change) === "blocked");
    const abandoned = changes.filter((change) =>
      kindOf(change) === "changed" || (giveUp && kindOf(change) === "blocked")
    );
    for (const { path, after } of abandoned) rescue.keepVersion(path, after);
    store.changes.settleJournal(journal, session, rest);
    const staying = [...failures].filter(([, { message }]) => !message).map(([path]) => path).sort();
    return {
      restored: changes.filter((change) => !kindOf(change)),
      kept: [],
      gaps: [],
      failures: [
        ...[...failures.values()].map(({ message }) => message).filter(Boolean),
        ...staying.length ? [`Not removed, because it may be the only remaining copy: ${listed(staying)}.`] : [],
      ],
      lost: changes.some((change) => kindOf(change) === "lost"),
      isUnfinished: rest.length > 0,
      rescue: rescue.folder,
    };
  }

  #plan(lists: readonly Change[][], overwrite: boolean): RevertPlan {
    const disk = new LiveFiles(this.deps.places.root, this.deps.snapshots);
    return planRevert(lists, (path) => disk.save(path), overwrite);
  }

  /** What a restore could not reach, because it was never saved. */
  #leftovers(
    { unsaved, unrestored, lost }: RevertPlan,
    made: Change[],
    concurrent: Change[],
  ): Pick<RestoreReport, "gaps" | "lost"> {
    const disk = new LiveFiles(this.deps.places.root, this.deps.snapshots);
    const folders = made.filter(({ path }) => !isCache(path) && !gitPath(`${path}/`));
    const gone = folders.filter(({ path, after }) => inodeOf(after) && !disk.info(path));
    const added = folders.filter(({ path, before, after }) => inodeOf(before) && !after && disk.info(path));
    const pathsOf = (changes: Change[]): string[] => changes.map(({ path }) => path);
    return {
      gaps: [
        ...sentence("Lost, because the earlier content was not saved", lost),
        ...sentence("Removed and not restored (dependency and build folders are not saved)", pathsOf(gone)),
        ...sentence("Not restored, because what is there now is unreadable or too large to keep", unrestored),
        ...sentence("Not removed, because it is unreadable or too large to keep", unsaved),
        ...sentence("New dependency and build folders were left in place", pathsOf(added)),
        ...sentence("Left unchanged, because you or another program changed it during the turn", pathsOf(concurrent)),
      ],
      lost: lost.length > 0 || unrestored.length > 0 || gone.length > 0,
    };
  }

  async #avoidStaleCaches(coming: readonly Change[]): Promise<void> {
    const { places: { root }, snapshots } = this.deps;
    await snapshots.using(() => {
      const disk = new LiveFiles(root, snapshots);
      const sameSize = coming.filter(({ path, after }) => {
        const id = path.endsWith(".py") && idOf(after);
        return id && tryOrUndefined(() => snapshots.contents.get(id).length) === disk.info(path)?.size;
      });
      return waitForNextSecond(sameSize.map(({ path }) => disk.info(path)?.mtime), sleep);
    });
  }
}

function sentence(words: string, paths: string[]): string[] {
  return paths.length ? [`${words}: ${listed([...new Set(paths)])}.`] : [];
}

/** Logs, reports and other ignored by-products change all the time, and are no reason to stop a restore. */
function isWorthAsking({ path, before, ignored, named }: Change): boolean {
  return !ignored || (idOf(before) !== undefined && (named === true || isAbsolute(path)));
}

/** Python's bytecode cache tells versions of a file apart by their size and the whole second of their change. */
export async function waitForNextSecond(times: readonly (Date | null | undefined)[], sleep: Sleep): Promise<void> {
  const since = times.reduce((latest, time) => Math.max(latest, time?.getTime() ?? 0), 0);
  const wait = (Math.floor(since / 1000) + 1) * 1000 - Date.now();
  // An interrupted turn is rolled back too, so this takes no signal of the turn's.
  if (wait > 0) await sleep(Math.min(wait, 1000) + 10, new AbortController().signal);
}

/**
 * Excludes from a restore each folder that was moved in from outside the project and was too large to save there. Its
 * files look new, but removing them would restore nothing. It is not moved back either, because a new folder may have
 * been given the inode of a deleted one.
 */
function keepMovedInFolders(steps: readonly Change[][], disk: LiveFiles): { steps: Change[][]; gaps: string[] } {
  const changes = net(steps.flat());
  const removed = changes.filter(({ before, after }) => before?.kind === "folder" && !before.inode && !after);
  const moves = changes.filter(({ path, before, after }) => isAbsolute(path) && !before && inodeOf(after))
    .flatMap(({ path: from, after }) =>
      removed.filter(({ path }) => disk.info(path)?.ino === inodeOf(after)).map(({ path: to }) => ({ from, to }))
    );
  const isSpared = ({ path }: Change): boolean =>
    moves.some(({ from, to }) => path === from || path === to || path.startsWith(`${to}/`));
  return {
    steps: steps.map((step) => step.filter((change) => !isSpared(change))),
    gaps: moves.map(({ from, to }) => `${from} was too large to save, and is now ${to}. Move it back yourself.`),
  };
}

interface Removal {
  steps: Change[][];
  moved: string[];
  left: string[];
}

/**
 * Adds to a restore's steps the move of each new clone's `.git` into the rescue folder. Snapshots do not include it,
 * and what is left of a clone without its files would stop the next `git clone`. It stays if anything else does.
 */
function removeNewRepositories(steps: readonly Change[][], disk: LiveFiles, rescue: RescueFolder): Removal {
  const changes = net(steps.flat());
  const planned = new Set(changes.map(({ path }) => path));
  const removed = new Set(changes.filter(({ after }) => !after).map(({ path }) => path));
  const goesEntirely = (path: string): boolean => removed.has(path) && disk.entries(path).every(goesEntirely);
  const removal: Removal = { steps: steps.map((step) => [...step]), moved: [], left: [] };
  for (const { path: folder, before } of changes) {
    const path = `${folder}/.git`;
    const info = before?.kind === "folder" && removed.has(folder) && !planned.has(path) ? disk.info(path) : undefined;
    if (!info?.isDirectory) continue;
    const isAlone = disk.entries(folder).every((entry) => entry === path || goesEntirely(entry));
    const destination = isAlone && info.ino ? rescue.reserve(path, info.dev) : undefined;
    removal[destination ? "moved" : "left"].push(path);
    if (!destination) continue;
    const version: Version = { kind: "folder", mode: permissionsOf(info), inode: info.ino ?? undefined };
    removal.steps.findLast((step) => step.some((change) => change.path === folder))?.push(
      { path, before: version, after: null, ignored: true },
      { path: destination, before: null, after: version, ignored: true },
    );
  }
  return removal;
}
