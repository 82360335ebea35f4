import { fileError } from "../../platform/files.ts";
import { basename, dirname, join, realPath, resolve } from "../../platform/paths.ts";
import { probe } from "../../platform/probe.ts";
import { KolkError } from "../../protocol/errors.ts";
import { type Change, idOf, same } from "./change.ts";
import { Disk } from "./disk.ts";
import { REPLACED_FILE } from "./limits.ts";
import type { ObjectStore } from "./objects.ts";
import { shortHash } from "./vault.ts";

/**
 * Makes each path hold its `after`, and gives a sentence for each that it could not. Every file is replaced in one
 * step, and only while it still holds its `before`. So after a crash the same call finishes the work.
 */
export function restore(root: string, changes: readonly Change[], objects: ObjectStore): Map<string, string> {
  const failures = new Map<string, string>();
  const attempt = (change: Change, work: (path: string) => void): void => {
    try {
      if (!failures.has(change.path)) work(resolve(root, change.path));
    } catch (error) {
      failures.set(change.path, fileError(`restore ${change.path}`, error).message);
    }
  };
  const disk = new Disk(root, objects);
  const due = changes.filter((change) => {
    const { path, before, after } = change;
    const now = disk.save(path, REPLACED_FILE);
    if (same(now, after)) return false;
    // Between a file and a folder of one name, there is a moment with neither.
    if (now && !same(now, before)) failures.set(path, `${path} changed meanwhile, and was left as it is.`);
    const id = idOf(after);
    if (id && !objects.has(id)) failures.set(path, `Cannot restore ${path}: its snapshot is gone from the store.`);
    return true;
  }).sort((a, b) => a.path < b.path ? -1 : 1);

  for (const change of due.toReversed()) attempt(change, (path) => clear(path, change));
  for (const change of due) attempt(change, (path) => place(path, change, objects));
  return failures;
}

/** Removes what a rename cannot replace. A folder goes only if it is empty. */
function clear(path: string, { path: shown, after }: Change): void {
  const info = realPath(dirname(path)) === dirname(path) ? probe(() => Deno.lstatSync(path)) : undefined;
  if (!info || (idOf(after) && !info.isDirectory)) return;
  if (!info.isDirectory || Deno.readDirSync(path)[Symbol.iterator]().next().done) return Deno.removeSync(path);
  if (after) throw new KolkError(`Cannot restore ${shown}: a folder with other files stands in its place.`);
}

function place(path: string, { path: shown, after }: Change, objects: ObjectStore): void {
  if (!after || after.kind === "unsaved") return;
  const folder = dirname(path);
  if (realPath(folder) !== folder) throw new KolkError(`Cannot restore ${shown}: a folder above it is now a link.`);
  Deno.mkdirSync(after.kind === "folder" ? path : folder, { recursive: true });
  if (after.kind === "folder") return;
  const content = objects.get(after.id);
  // The name is always the same, so that finishing after a crash clears it away.
  const draft = join(folder, `.kolk-${shortHash(basename(path))}.tmp`);
  probe(() => Deno.removeSync(draft));
  try {
    if (after.kind === "link") Deno.symlinkSync(new TextDecoder().decode(content), draft);
    else writeLike(draft, content, after.mode, probe(() => Deno.lstatSync(path)) ?? Deno.statSync(folder));
    Deno.renameSync(draft, path);
  } catch (error) {
    probe(() => Deno.removeSync(draft));
    throw error;
  }
}

function writeLike(path: string, content: Uint8Array, mode: number, { uid, gid }: Deno.FileInfo): void {
  Deno.writeFileSync(path, content, { createNew: true, mode: 0o600 });
  // Only root may give a file away.
  probe(() => Deno.chownSync(path, uid, gid));
  Deno.chmodSync(path, mode);
}
