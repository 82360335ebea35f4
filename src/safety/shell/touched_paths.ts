import { isWithin } from "../../platform/paths.ts";
import type { PolicyPaths } from "../policy.ts";
import { expand, type Target, withLinkCache } from "../target.ts";
import type { CommandLine, Step } from "./command_line.ts";
import { type FileUse, fileUsesOf } from "./file_uses.ts";
import { parseCommandLine } from "./parser.ts";
import { locate, MAX_PATH } from "./resolve_path.ts";

/** Each name in each path costs a file system call. */
const MAX_NAMES = 4000;

export interface Touch extends FileUse {
  target: Target;
  cwd: string;
  /** Absent for a redirection. */
  step?: Step;
}

/** Returns each path that the line touches, once. If there are too many, it sets `line.problem`. */
export function touchesOf(line: CommandLine, command: string, places: PolicyPaths): Touch[] {
  const dotGlob = /dotglob|GLOBIGNORE/.test(command);
  const files: Omit<Touch, "target">[] = [
    ...line.steps.flatMap((step) => fileUsesOf(step, places).map((file) => ({ ...file, cwd: step.cwd, step }))),
    ...line.redirections.map((redirection) => ({ ...redirection, recursive: false })),
  ];
  // What a step does to a tree depends on its other words.
  const keyOf = ({ step, ...file }: Omit<Touch, "target">): string =>
    JSON.stringify([file, file.recursive || file.descends ? step?.spellings.at(-1) : step?.program]);
  const distinct = [...new Map(files.map((file) => [keyOf(file), file])).values()];
  let names = 0;
  return distinct.filter(({ word }) => word.length <= MAX_PATH).flatMap((file) => {
    names += file.word.split("/").length;
    if (names > MAX_NAMES) {
      line.problem ??= "it names too many paths";
      return [];
    }
    const follows = file.use !== "delete" && file.use !== "move" && file.use !== "link";
    return locate(file.word, file.cwd, follows, places).map((target) => ({ ...file, target: { ...target, dotGlob } }));
  });
}

/** A move counts as a read too, because the file can then be read under its new name. */
export function directionsOf(file: FileUse): ("read" | "write")[] {
  return file.use === "move" ? ["read", "write"] : [directionOf(file)];
}

export function directionOf({ use }: FileUse): "read" | "write" {
  return use === "read" || use === "mention" ? "read" : "write";
}

const DEVICES = ["/dev", "/proc", "/sys"];

/**
 * Returns the absolute paths that a command visibly writes, deletes or moves, with wildcards expanded. A path may be a
 * folder, or not exist yet. A symlink's target is included if the command writes through the link.
 */
export function writtenPaths(command: string, given: PolicyPaths): string[] {
  const places = withLinkCache(given);
  const paths = touchesOf(parseCommandLine(command, places), command, places)
    .filter((touch) => directionOf(touch) === "write")
    .flatMap(({ target, use }) =>
      expand(target, places).flatMap((path) => use === "write" ? [path, places.realPath(path)] : [path])
    );
  return [...new Set(paths)].filter((path) =>
    isWithin("/dev/shm", path) || !DEVICES.some((folder) => isWithin(folder, path))
  );
}
