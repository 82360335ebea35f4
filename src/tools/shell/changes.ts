import type { Git } from "../../platform/git.ts";
import { join } from "../../platform/paths.ts";
import { probe } from "../../platform/probe.ts";

/** The time of a file's last change of any kind comes in whole seconds. */
const CTIME_STEP_MS = 1000;

/**
 * For a command that has no snapshot: notes the state of the working tree, and gives a function that lists the real paths changed since.
 * Outside a repository, and for ignored files, git cannot tell, and nothing is listed.
 */
export async function watchChanges(root: string, git: Git): Promise<() => Promise<string[]>> {
  // Looked for each time, since an earlier command may have been `git init`.
  const before = look(join(root, ".git")) ? await git.status() : undefined;
  if (!before) return () => Promise.resolve([]);
  const stamps = new Map(before.dirty.map((path) => [path, stampOf(join(root, path))]));
  const since = Date.now() - CTIME_STEP_MS;

  const changed = (path: string): boolean => {
    if (stamps.has(path)) return stamps.get(path) !== stampOf(join(root, path));
    // A file that was clean also turns up when only the index or the head moved.
    return (look(join(root, path))?.ctime?.getTime() ?? Infinity) >= since;
  };
  return async () => {
    const after = await git.status();
    if (!after) return [];
    const committed = after.head && before.head !== after.head ? await git.pathsBetween(before.head, after.head) : [];
    return [...new Set([...before.dirty, ...after.dirty, ...committed ?? []])].filter(changed).map((path) =>
      join(root, path)
    );
  };
}

function stampOf(path: string): string {
  const info = look(path);
  return info ? [info.ino, info.size, info.mode, info.mtime?.getTime()].join() : "gone";
}

function look(path: string): Deno.FileInfo | undefined {
  return probe(() => Deno.lstatSync(path));
}
