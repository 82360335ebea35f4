import { basename, dirname, fromShell, isAbsolute, join, resolve, rootOf } from "../../platform/paths.ts";
import { isStream } from "../floor/system.ts";
import { escapeGlob, hasWildcard, namesOf, unescapeGlob } from "../glob.ts";
import type { PolicyPaths } from "../policy.ts";
import { exactly, type Target } from "../target.ts";
import { isKnown, UNKNOWN } from "./command_line.ts";

export const MAX_PATH = 4096;

/**
 * Resolves a word to its directory entry and, with `follow`, to its symlink target. Returns nothing for a stream, or if
 * even the start of the path is unknown.
 */
export function locate(written: string, cwd: string, follow: boolean, places: PolicyPaths): Target[] {
  const word = fromShell(written);
  const absolute = isAbsolute(word) ? word : `${escapeGlob(cwd)}/${word}`;
  if (word === "" || word.length > MAX_PATH || !isKnown(word.charAt(0)) || !isAbsolute(absolute)) return [];
  const root = rootOf(absolute);
  const names = namesOf(absolute.slice(root.length));
  const vagueAt = names.findIndex((name) => hasWildcard(name) || !isKnown(name));
  const globs = vagueAt < 0 ? [] : names.splice(vagueAt).filter((name) => name !== ".");
  const path = root + unescapeGlob(names.join("/"));

  const up = globs.indexOf("..");
  if (up > 0) return locate([escapeGlob(path), ...globs.toSpliced(up - 1, 2)].join("/"), cwd, follow, places);
  if (globs.length > 0) return [{ path: places.realPath(path), globs }];
  if (isStream(resolve(path))) return [];

  const real = places.realPath(path);
  if (/(?:^|\/)\.\.?\/*$/.test(word)) return [exactly(real)];
  const entry = join(places.realPath(dirname(path)), basename(path));
  return (entry !== real && (follow || word.endsWith("/")) ? [entry, real] : [entry]).map(exactly);
}

/** Returns the working directory after `cd word`. Like the shell, it leaves symlinks unresolved. */
export function changeFolder(cwd: string, written: string): string {
  const word = fromShell(written);
  if (hasWildcard(word)) return UNKNOWN;
  if (isAbsolute(word)) return resolve(unescapeGlob(word));
  return isAbsolute(cwd) && isKnown(word.charAt(0)) ? resolve(cwd, unescapeGlob(word)) : UNKNOWN;
}
