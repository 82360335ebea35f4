import { dirname, isAbsolute, join, sep } from "node:path";
import { probe } from "./probe.ts";

const MAX_LINKS = 40;

/** Whether `path` is `folder` or lies below it. Both are absolute and normalised. */
export function isWithin(folder: string, path: string): boolean {
  return path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);
}

/**
 * Where an absolute path really leads. Unlike the system's call it also answers for what does not exist yet,
 * and follows a dangling link to the file that a write would create.
 */
export function realPath(path: string): string {
  return probe(() => Deno.realPathSync(path)) ?? followParts(path);
}

function followParts(path: string): string {
  const pending = path.split(sep);
  let real: string = sep;
  let links = 0;
  for (let part = pending.shift(); part !== undefined; part = pending.shift()) {
    const next = part === ".." ? dirname(real) : join(real, part);
    const target = links < MAX_LINKS ? probe(() => Deno.readLinkSync(next)) : undefined;
    if (target === undefined) {
      real = next;
      continue;
    }
    links++;
    if (isAbsolute(target)) real = sep;
    pending.unshift(...target.split(sep));
  }
  return real;
}

/** Makes a path absolute as a shell would. `..` stays, since only `realPath` knows where it leads after a link. */
export function absolutePath(path: string, from: { cwd: string; home: string }): string {
  const belowHome = /^(?:~|\$HOME|\$\{HOME\})(\/.*|)$/s.exec(path)?.[1];
  if (belowHome !== undefined) return from.home + belowHome;
  return isAbsolute(path) ? path : from.cwd + sep + path;
}
