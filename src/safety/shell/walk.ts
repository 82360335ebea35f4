import { join } from "../../platform/paths.ts";
import { tryOrUndefined } from "../../util/attempt.ts";
import type { PolicyPaths } from "../policy.ts";

const MAX_ENTRIES = 200_000;

/** Tools generate these folders and can regenerate them. */
export const GENERATED = /^(?:node_modules|bower_components|\.?venv|\.tox|__pycache__|\.terraform|\.cache|Pods|_deps)$/;

/**
 * Yields the paths below a real folder, breadth first, without following symlinks. If the tree is too large, the last
 * item is undefined.
 */
export function* walk(
  folder: string,
  places: PolicyPaths,
  enters: (name: string, path: string) => boolean,
): Generator<string | undefined> {
  const pending = [folder];
  let seen = 0;
  for (const parent of pending) {
    if (places.realPath(parent) !== parent) continue;
    for (const { name, isDirectory } of listingOf(parent, places)) {
      if (++seen > MAX_ENTRIES) return yield undefined;
      const path = join(parent, name);
      yield path;
      if (isDirectory && enters(name, path)) pending.push(path);
    }
  }
}

/** A real listing tells files from folders, which saves a failed listing for each file. */
function listingOf(folder: string, { namesIn }: PolicyPaths): Pick<Deno.DirEntry, "name" | "isDirectory">[] {
  return namesIn?.(folder).map((name) => ({ name, isDirectory: true })) ??
    tryOrUndefined(() => [...Deno.readDirSync(folder)]) ?? [];
}
