import { type Change, FOLDER, same, UNSAVED, type Version } from "../../store/snapshots/change.ts";
import { type Disk, foldersAbove } from "../../store/snapshots/disk.ts";
import type { Scan } from "../../store/snapshots/tree_index.ts";
import { UNUSABLE_NAME } from "../../store/snapshots/working_tree.ts";

/** What a worktree began with, beside the files in its index. */
export interface Start {
  folders: ReadonlySet<string>;
  emptyFolders: readonly string[];
  /** The stamp of each copy of a large file. */
  large: ReadonlyMap<string, string>;
  linked: readonly string[];
}

/** All that differs from the start. What the vault cannot hold is `unsaved`, so that it stops a landing. */
export function differences(start: Start, scan: Scan, disk: Disk, save: (path: string) => Version): Change[] {
  const isOwn = (path: string): boolean => !isLinked(start, path);
  const now = (path: string): Version => UNUSABLE_NAME.test(path) ? UNSAVED : save(path);
  const before = new Map<string, Version>(scan.differing);
  for (const path of scan.fresh.filter(isOwn)) if (!start.large.has(path)) before.set(path, null);
  for (const [path, stamp] of start.large) if (disk.stamp(path) !== stamp) before.set(path, UNSAVED);

  // git sees no folders, so the suspects are those around a changed file, and the empty ones.
  const around = new Set([...before.keys()].flatMap(foldersAbove));
  const unindexed = scan.outsiders.flatMap((path) => path.endsWith("/") ? path.slice(0, -1) : []);
  const siblings = [...around].flatMap((path) => disk.info(path)?.isDirectory ? disk.subfolders(path) : []);
  const empty = [...unindexed, ...scan.differing.keys(), ...siblings]
    .filter((path) => isOwn(path) && disk.info(path)?.isDirectory).flatMap((path) => disk.emptyTree(path) ?? []);
  for (const path of [...around, ...start.emptyFolders, ...empty]) {
    if (start.folders.has(path)) before.set(path, FOLDER);
    else if (!before.has(path)) before.set(path, null);
  }

  const changes = new Map(
    [...before].map(([path, before]): [string, Change] => [path, { path, before, after: now(path) }]),
  );
  for (const path of scan.nested.map((folder) => folder.slice(0, -1)).filter(isOwn)) {
    changes.set(path, { path, before: before.get(path) ?? null, after: UNSAVED });
  }
  return [...changes.values()].filter(({ before, after }) => !same(before, after))
    .sort((a, b) => a.path < b.path ? -1 : 1);
}

/** What was made in the worktree and is no change, because git ignores it. */
export function ignoredIn(start: Start, scan: Scan, disk: Disk): string[] {
  const seen = new Set(
    [...scan.fresh, ...scan.nested, ...start.large.keys()].flatMap((
      path,
    ) => [path.replace(/\/$/, ""), ...foldersAbove(path)]),
  );
  const unseen = (path: string): string[] => {
    if (isLinked(start, path)) return [];
    if (!seen.has(path)) return disk.info(path)?.isDirectory && disk.emptyTree(path) ? [] : [path];
    return scan.nested.includes(`${path}/`) ? [] : disk.entries(path).flatMap(unseen);
  };
  return scan.outsiders.flatMap((path) => unseen(path.replace(/\/$/, "")));
}

function isLinked({ linked }: Start, path: string): boolean {
  return linked.some((folder) => path === folder || path.startsWith(`${folder}/`));
}
