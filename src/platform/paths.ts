// The one door to paths. Through it they have `/` between their names on every system.
import { POSIX_PATHS } from "./path_style.ts";
import { tryOrUndefined } from "../util/attempt.ts";
import { ON_WINDOWS } from "./environment.ts";
import { WINDOWS_PATHS } from "./windows/paths.ts";

const MAX_LINKS = 40;
const STYLE = ON_WINDOWS ? WINDOWS_PATHS : POSIX_PATHS;

export const { basename, delimiter, dirname, extname, isAbsolute, join, normalize, relative, resolve } = STYLE;
export const { fromPattern, fromShell, fromSystem, isWithin, rootOf } = STYLE;

/** Where a path that exists really leads. Throws for any other. */
export function existingPath(path: string): string {
  return fromSystem(Deno.realPathSync(path));
}

/**
 * Where an absolute path really leads. Unlike the system's call it also answers for what does not exist yet,
 * and follows a dangling link to the file that a write would create.
 */
export function realPath(path: string): string {
  // Windows would put it on the current drive, and bash does not.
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
      // A folder may also go by a short name there, as .git does by GIT~1.
      real = ON_WINDOWS && tryOrUndefined(() => existingPath(next)) || next;
      continue;
    }
    links++;
    const root = isAbsolute(target) ? rootOf(target) : "";
    real = root || real;
    pending.unshift(...target.slice(root.length).split("/"));
  }
  return real;
}

/** Makes a path absolute as a shell would. `..` stays, since only `realPath` knows where it leads after a link. */
export function absolutePath(typed: string, from: { cwd: string; home: string }): string {
  const path = STYLE.fromTyped(typed, from.cwd);
  const belowHome = /^(?:~|\$HOME|\$\{HOME\})(\/.*|)$/s.exec(path)?.[1];
  if (belowHome !== undefined) return from.home + belowHome;
  return isAbsolute(path) ? path : `${from.cwd}/${path}`;
}
