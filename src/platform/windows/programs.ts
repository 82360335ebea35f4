import type { Environment } from "../environment.ts";
import { WINDOWS_PATHS } from "./paths.ts";

const { dirname, isAbsolute, join } = WINDOWS_PATHS;

/** These start without a shell. Deno quotes the arguments of a batch file. */
const ENDINGS = [".exe", ".com", ".cmd", ".bat"];

/** Next to `claude.cmd`, npm installs a `claude` script for bash, which Windows cannot start. */
export function programFiles(path: string): string[] {
  return ENDINGS.some((ending) => path.toLowerCase().endsWith(ending))
    ? [path]
    : ENDINGS.map((ending) => path + ending);
}

/** PATH is not searched, because `bash` there starts WSL, which has different files and paths. */
export function gitBashCandidates(git: string | undefined, { PROGRAMFILES, LOCALAPPDATA }: Environment): string[] {
  // git.exe is in cmd/ or in mingw64/bin/.
  const aroundGit = git ? [dirname(dirname(git)), dirname(dirname(dirname(git)))] : [];
  const usual = [PROGRAMFILES && join(PROGRAMFILES, "Git"), LOCALAPPDATA && join(LOCALAPPDATA, "Programs/Git")];
  return [...aroundGit, ...usual].flatMap((home) => home && isAbsolute(home) ? join(home, "bin/bash.exe") : []);
}

/**
 * Git Bash parses its command line by its own rules, which halve backslashes, so the script is passed in a variable.
 * `before` runs ahead of it.
 */
export function launchOf(argv: readonly string[], env: Environment, before = ""): { argv: string[]; env: Environment } {
  const [program = "", flag, script = "", ...rest] = argv;
  if (!/(?:^|[\\/])bash\.exe$/i.test(program) || flag !== "-c") return { argv: [...argv], env };
  return {
    argv: [program, flag, `${before}eval "$KOLK_SCRIPT"`, ...rest],
    env: { ...env, KOLK_SCRIPT: `unset KOLK_SCRIPT; ${script}` },
  };
}
