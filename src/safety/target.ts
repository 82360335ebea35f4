import { basename, dirname, isWithin, join, rootOf } from "../platform/paths.ts";
import { namesIn } from "../util/attempt.ts";
import { matchesName, namesOf } from "./glob.ts";
import type { PolicyPaths } from "./policy.ts";

export const MAX_MATCHES = 2000;

/** A path, or all the paths that a shell glob may name. */
export interface Target {
  /** Absolute and normalised: the whole path, or what comes before the first wildcard. */
  path: string;
  /** One glob for each further name. */
  globs: readonly string[];
  /** Whether a wildcard also matches a leading dot. */
  dotGlob?: boolean;
}

export function exactly(path: string): Target {
  return { path, globs: [] };
}

export function textOf(target: Target): string {
  const root = rootOf(target.path);
  return root + [...namesOf(target.path.slice(root.length)), ...target.globs].join("/");
}

/** Whether the target may be `place` or lie below it. */
export function mayBeIn(target: Target, place: string): boolean {
  return (depthBelow(target, place) ?? -1) >= 0;
}

/** Whether the target may be `place` or a folder that holds it. */
export function mayHold(target: Target, place: string): boolean {
  return (depthBelow(target, place) ?? 1) <= 0;
}

/**
 * Returns how many levels the target is below `place` (negative if above), or undefined if they are on different
 * branches. Letter case is ignored, as on macOS.
 */
function depthBelow(target: Target, place: string): number | undefined {
  const path = target.path.toLowerCase();
  const folded = place.toLowerCase();
  if (!isWithin(folded, path) && !isWithin(path, folded)) return undefined;
  const depth = namesOf(path).length;
  const names = namesOf(folded);
  const onBranch = target.globs.every((glob, i) => {
    const name = names[depth + i];
    return name === undefined || shellMatches(target, glob.toLowerCase(), name);
  });
  return onBranch ? depth + target.globs.length - names.length : undefined;
}

function shellMatches({ dotGlob }: Target, glob: string, name: string): boolean {
  return (dotGlob || glob.startsWith(".") || !name.startsWith(".")) && matchesName(glob, name);
}

/** Returns nothing for a file, or for a folder that cannot be listed. */
export function entriesOf(folder: string, places: PolicyPaths): string[] {
  return (places.namesIn ?? namesIn)(folder);
}

export function exists(path: string, places: PolicyPaths): boolean {
  return entriesOf(dirname(path), places).some((name) => name.toLowerCase() === basename(path).toLowerCase());
}

/** Returns the target's path, or the entries that its wildcards match now, up to a limit. */
export function expand(target: Target, places: PolicyPaths): string[] {
  return target.globs.reduce((folders, glob) =>
    folders.flatMap((folder) => {
      const names = entriesOf(folder, places).filter((name) => shellMatches(target, glob, name));
      const real = names.length > 0 ? places.realPath(folder) : folder;
      return names.map((name) => join(real, name));
    }).slice(0, MAX_MATCHES), [target.path]);
}

/** Caches `realPath`. Symlinks change, so keep the result for one call at most. */
export function withLinkCache(places: PolicyPaths): PolicyPaths {
  const known = new Map<string, string>();
  return { ...places, realPath: (path) => known.getOrInsertComputed(path, () => places.realPath(path)) };
}
