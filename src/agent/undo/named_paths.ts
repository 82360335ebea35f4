import { isWithin, relative, resolve } from "../../platform/paths.ts";
import type { Change, Version } from "../../store/snapshots/change.ts";
import { NAMED_FOLDER_LIMITS } from "../../store/snapshots/limits.ts";
import { foldersAbove, type LiveFiles } from "../../store/snapshots/live_files.ts";

/**
 * Saves what is at the real paths that a call is about to change, with the folders that it may make for them. The
 * changes have only their `before`. A folder's files are saved if it is small and `mayEnter` agrees.
 */
export function saveNamed(
  root: string,
  paths: readonly string[],
  disk: LiveFiles,
  mayEnter: (folder: string) => boolean,
): Pick<Change, "path" | "before">[] {
  const saved = new Map<string, Version>();
  for (const path of paths) {
    for (const folder of foldersAbove(path)) if (!disk.info(folder)) saved.set(folder, null);
    const info = disk.info(path);
    // A device or a pipe has no content to lose.
    if (info && !info.isFile && !info.isSymlink && !info.isDirectory) continue;
    const below = info?.isDirectory && mayEnter(path) ? smallTree(path, disk) : undefined;
    const version = disk.save(path);
    saved.set(path, version?.kind === "folder" && !below ? { ...version, inode: info?.ino ?? undefined } : version);
    for (const inner of below ?? []) saved.set(inner, disk.save(inner));
  }
  return [...saved].map(([path, before]) => ({ path: recordedPath(root, path), before }));
}

/** Returns what has appeared in the named folders whose files were saved, as long as they are still small. */
export function addedTo(root: string, paths: readonly string[], saved: readonly Change[], disk: LiveFiles): Change[] {
  const known = new Map(saved.map((change) => [resolve(root, change.path), change]));
  return paths.flatMap((folder) => {
    const change = known.get(folder);
    if (change?.before?.kind !== "folder" || change.before.inode) return [];
    const added = smallTree(folder, disk)?.filter((path) => !known.has(path)) ?? [];
    return added.map((path) => {
      const made = { ...change, path: recordedPath(root, path), before: null };
      known.set(path, made);
      return made;
    });
  });
}

/** The log holds a path in the project as relative, and any other as absolute. */
export function recordedPath(root: string, path: string): string {
  return isWithin(root, path) ? relative(root, path) : path;
}

/** Marks the changes to the ignored files that are at these real paths, or below them. */
export function markNamed(root: string, paths: readonly string[], changes: readonly Change[]): Change[] {
  const named = new Set(paths.filter((path) => isWithin(root, path)).map((path) => relative(root, path)));
  const isNamed = ({ path }: Change): boolean => [path, ...foldersAbove(path)].some((one) => named.has(one));
  return changes.map((change) => change.ignored && isNamed(change) ? { ...change, named: true } : change);
}

function smallTree(folder: string, disk: LiveFiles): string[] | undefined {
  const found: string[] = [];
  let bytes = 0;
  for (let next: string | undefined = folder, at = 0; next; next = found[at++]) {
    bytes += disk.info(next)?.size ?? 0;
    const entries = disk.entries(next);
    if (found.length + entries.length > NAMED_FOLDER_LIMITS.entries || bytes > NAMED_FOLDER_LIMITS.bytes) return;
    found.push(...entries);
  }
  return found;
}
