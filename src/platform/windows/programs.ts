// How programs are found and started on Windows, as pure decisions.
import type { Environment } from "../environment.ts";
import { WINDOWS_PATHS } from "./paths.ts";

const { dirname, isAbsolute, join } = WINDOWS_PATHS;

/** Those that start without a shell. Deno quotes the arguments of a batch file. */
const ENDINGS = [".exe", ".com", ".cmd", ".bat"];

/** Beside `claude.cmd` npm puts a `claude` for bash, which Windows cannot start. */
export function programFiles(path: string): string[] {
  return ENDINGS.some((ending) => path.toLowerCase().endsWith(ending))
    ? [path]
    : ENDINGS.map((ending) => path + ending);
}

/** Not by PATH, where `bash` is the door to WSL, with other files and other paths. */
export function gitBashCandidates(git: string | undefined, { PROGRAMFILES, LOCALAPPDATA }: Environment): string[] {
  // git.exe is in cmd/ or in mingw64/bin/.
  const aroundGit = git ? [dirname(dirname(git)), dirname(dirname(dirname(git)))] : [];
  const usual = [PROGRAMFILES && join(PROGRAMFILES, "Git"), LOCALAPPDATA && join(LOCALAPPDATA, "Programs/Git")];
  return [...aroundGit, ...usual].flatMap((home) => home && isAbsolute(home) ? join(home, "bin/bash.exe") : []);
}

/**
 * Git's bash splits its command line by rules of its own, which halve backslashes. So a script goes in a variable.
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
