import { KolkError } from "../protocol/errors.ts";
import { tryOrUndefined } from "../util/attempt.ts";
import { type Environment, ON_WINDOWS } from "./environment.ts";
import { delimiter, isAbsolute, join, normalize } from "./paths.ts";
import { gitBashCandidates, programFiles } from "./windows/programs.ts";

/** Relative entries are skipped, because they would let a repository supply any program. */
export function foldersOnPath({ PATH = "" }: Environment): string[] {
  return PATH.split(delimiter).filter((folder) => isAbsolute(folder)).map((folder) => normalize(folder));
}

/** Returns the executable at this path, adding a file extension on Windows. */
export function programAt(path: string): string | undefined {
  return (ON_WINDOWS ? programFiles(path) : [path]).find((file) => {
    const info = tryOrUndefined(() => Deno.statSync(file));
    return info?.isFile && (ON_WINDOWS || (info.mode ?? 0) & 0o111);
  });
}

export function findProgram(name: string, env: Environment): string | undefined {
  return firstProgram(foldersOnPath(env).map((folder) => join(folder, name)));
}

/** Finds bash. The floor parses bash, so neither cmd nor PowerShell can replace it. */
export function findShell(env: Environment): string {
  if (!ON_WINDOWS) return findProgram("bash", env) ?? programAt("/bin/bash") ?? "/bin/sh";
  const bash = firstProgram(gitBashCandidates(findProgram("git", env), env));
  if (bash) return bash;
  throw new KolkError(
    "Commands need Git for Windows, whose bash was not found. Install it: winget install Git.Git",
  );
}

export function findSh(env: Environment): string {
  return ON_WINDOWS ? findShell(env) : "/bin/sh";
}

function firstProgram(paths: string[]): string | undefined {
  return paths.values().map(programAt).find(Boolean);
}
