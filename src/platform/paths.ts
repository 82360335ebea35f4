// All path handling goes through this module, so that paths use `/` on every system.
import { tryOrUndefined } from "../util/attempt.ts";
import { ON_WINDOWS } from "./environment.ts";
import { POSIX_PATHS } from "./path_style.ts";
import { WINDOWS_PATHS } from "./windows/paths.ts";

const MAX_LINKS = 40;
const STYLE = ON_WINDOWS ? WINDOWS_PATHS : POSIX_PATHS;

export const { basename, delimiter, dirname, extname, isAbsolute, join, normalize, relative, resolve } = STYLE;
export const { fromPattern, fromShell, fromSystem, isWithin, rootOf } = STYLE;

/** Resolves the symlinks of an existing path, and throws if it does not exist. */
export function existingPath(path: string): string {
  return fromSystem(Deno.realPathSync(path));
}

/**
 * Resolves the symlinks of an absolute path. Unlike `realpath`, it accepts a path that does not exist yet, and follows
 * a dangling link to the file that a write would create.
 */
export function realPath(path: string): string {
  // Windows would resolve this path on the current drive, but bash does not.
  if (ON_WINDOWS && rootOf(path) === "/") return resolve(path);
  return tryOrUndefined(() => existingPath(path)) ?? followParts(path);
}

function followParts(path: string): string {
  let real = rootOf(path);
  const pending = path.slice(real.length).split("/");
  let links = 0;
  for (let part = pending.shift(); part !== undefined; part = pending.shift()) {
    const next = part === ".." ? dirname(real) : join(real, STYLE.nameOpened(part));
    const target = links < MAX_LINKS ? tryOrUndefined(() => fromSystem(Deno.readLinkSync(next))) : undefined;
    if (target === undefined) {
      // A folder may be spelt in another letter case, and on Windows by a short name, such as GIT~1 for .git.
      real = Deno.build.os !== "linux" && tryOrUndefined(() => existingPath(next)) || next;
      continue;
    }
    links++;
    const root = isAbsolute(target) ? rootOf(target) : "";
    real = root || real;
    pending.unshift(...target.slice(root.length).split("/"));
  }
  return real;
}

/** Makes a path absolute as a shell would. It keeps `..`, which only `realPath` can resolve after a symlink. */
export function absolutePath(typed: string, from: { cwd: string; home: string }): string {
  const path = STYLE.fromTyped(typed, from.cwd);
  const belowHome = /^(?:~|\$HOME|\$\{HOME\})(\/.*|)$/s.exec(path)?.[1];
  if (belowHome !== undefined) return from.home + belowHome;
  return isAbsolute(path) ? path : `${from.cwd}/${path}`;
}
