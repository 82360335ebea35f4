import { join } from "../../platform/paths.ts";
import { namesIn, tryOrUndefined } from "../../util/attempt.ts";
import type { ChangeLog } from "../change_log.ts";
import { idOf } from "./change.ts";
import { KEPT_DAYS, STORE_BYTES } from "./limits.ts";
import type { SnapshotStore } from "./snapshot_store.ts";
import { loadTree, walk } from "./tree.ts";

/** Something that refers to saved contents: a turn's changes, or a tree. */
interface Referrer {
  usedAt: number;
  ids(): string[];
  drop(): void;
  /** A running command needs it, so it is kept regardless of size. */
  isNeeded?: boolean;
}

const DAY_MS = 24 * 3600 * 1000;
/** Pruning visits every saved file, so it runs only once a day or after this much growth. */
const DUE_AFTER_BYTES = STORE_BYTES / 20;
/** The files of kolk 0.1.0's snapshot store. */
const OLD_STORE = ["objects", "trees", "live", "refs", "info", "config", "HEAD", "growth"];

export function isPruningDue(store: SnapshotStore, now: number): boolean {
  const { prunedAt, bytesThen } = store.pruneState;
  return Math.abs(now - prunedAt) > DAY_MS || store.bytes - bytesThen > DUE_AFTER_BYTES;
}

/** Drops the least recently used snapshots until the rest fit. Does nothing while a session is using the store. */
export function prune(store: SnapshotStore, log: ChangeLog, now: number, limit = STORE_BYTES): void {
  const lock = store.tryLockExclusive();
  if (!lock) return;
  try {
    const referrers = referrersIn(store, log).sort((a, b) => b.usedAt - a.usedAt);
    migrateOldStore(store, referrers);
    const { sizes: unheld, chunks } = store.contents.inventory();
    let room = limit;
    for (const { usedAt, ids, drop, isNeeded } of referrers) {
      const own = [...new Set(ids().flatMap((id) => [id, ...chunks.get(id) ?? []]))];
      const size = own.reduce((sum, id) => sum + (unheld.get(id) ?? 0), 0);
      if ((size > Math.max(room, 0) && !isNeeded) || now - usedAt > KEPT_DAYS * DAY_MS) drop();
      else {
        room -= size;
        for (const id of own) unheld.delete(id);
      }
    }
    store.sweep(unheld.keys(), now);
  } finally {
    lock.release();
  }
}

function referrersIn(store: SnapshotStore, log: ChangeLog): Referrer[] {
  const idsInTree = (tree: string): string[] => {
    const root = tryOrUndefined(() => loadTree(tree, store.contents));
    if (!root) return [];
    const ids = [tree, root.id];
    walk(root, ({ id }) => void ids.push(id));
    return ids;
  };
  const idsInTurn = (owner: string): string[] => {
    const { changes, concurrent = [] } = log.of(owner);
    return [...changes, ...concurrent].flatMap(({ before, after }) =>
      [before, after].flatMap((one) => idOf(one) ?? [])
    );
  };
  return [
    ...log.owners().map(({ owner, at }) => ({
      usedAt: at,
      ids: () => idsInTurn(owner),
      drop: () => log.expire(owner),
    })),
    ...log.openCommands().map(({ id, tree, seenAt }) => (
      { usedAt: seenAt, ids: () => idsInTree(tree), drop: () => log.expireCommand(id), isNeeded: true }
    )),
    ...store.latestTrees().map(({ project, tree, usedAt }) => (
      { usedAt, ids: () => idsInTree(tree), drop: () => store.dropLatestTree(project) }
    )),
  ];
}

function migrateOldStore({ folder, contents }: SnapshotStore, referrers: readonly Referrer[]): void {
  const old = namesIn(folder).filter((name) => OLD_STORE.includes(name));
  if (!old.length) return;
  for (const { ids } of referrers) contents.importLoose(ids());
  for (const name of old) Deno.removeSync(join(folder, name), { recursive: true });
}
