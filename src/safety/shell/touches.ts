import type { PolicyPaths } from "../policy.ts";
import type { Target } from "../target.ts";
import { type FileUse, fileUsesOf } from "./file_uses.ts";
import type { Line, Step } from "./line.ts";
import { locate, MAX_PATH } from "./locate.ts";

/** Each name in each path costs a file system call. */
const MAX_NAMES = 4000;

export interface Touch extends FileUse {
  target: Target;
  cwd: string;
  /** Absent for a redirection. */
  step?: Step;
}

/** Every place that the line touches, each once. Too many of them become the line's problem. */
export function touchesOf(line: Line, command: string, places: PolicyPaths): Touch[] {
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

export function directionOf({ use }: FileUse): "read" | "write" {
  return use === "read" || use === "mention" ? "read" : "write";
}
