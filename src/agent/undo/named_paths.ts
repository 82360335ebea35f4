import { isWithin, relative } from "../../platform/paths.ts";
import type { Change, Version } from "../../store/snapshots/change.ts";
import { type Disk, foldersAbove } from "../../store/snapshots/disk.ts";
import { NAMED_FOLDER_LIMITS } from "../../store/snapshots/limits.ts";

/**
 * Saves what is at the real paths that a call is about to change, with the folders that it may make for them. The
 * changes have only their `before`. A folder's files are saved if it is small and `mayEnter` agrees.
 */
export function saveNamed(
  root: string,
  paths: readonly string[],
  disk: Disk,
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
  return [...saved].map(([path, before]) => ({ path: isWithin(root, path) ? relative(root, path) : path, before }));
}

function smallTree(folder: string, disk: Disk): string[] | undefined {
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
