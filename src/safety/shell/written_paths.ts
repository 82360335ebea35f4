import { isWithin } from "../../platform/paths.ts";
import type { PolicyPaths } from "../policy.ts";
import { expand, rememberingLinks } from "../target.ts";
import { readLine } from "./reader.ts";
import { directionOf, touchesOf } from "./touches.ts";

const DEVICES = ["/dev", "/proc", "/sys"];

/**
 * The absolute paths that a command line plainly writes, deletes or moves, with wildcards expanded. A path may be a
 * folder, or not exist yet. A link is listed itself, and so is its target where the command writes through it.
 */
export function writtenPaths(command: string, given: PolicyPaths): string[] {
  const places = rememberingLinks(given);
  const paths = touchesOf(readLine(command, places), command, places)
    .filter((touch) => directionOf(touch) === "write")
    .flatMap(({ target, use }) =>
      expand(target, places).flatMap((path) => use === "write" ? [path, places.realPath(path)] : [path])
    );
  return [...new Set(paths)].filter((path) =>
    isWithin("/dev/shm", path) || !DEVICES.some((folder) => isWithin(folder, path))
  );
}
