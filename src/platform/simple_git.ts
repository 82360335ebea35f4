import "./simple_git_globals.ts";
import { simpleGit } from "simple-git";
import type { capture } from "./capture.ts";

const TIMEOUT_MS = 10_000;

/**
 * Runs `Git`'s queries through simple-git. Use it only off the hot paths, because the library loads much of Node, and
 * only while the sandbox is off, because the library starts git itself.
 */
export const runWithSimpleGit: typeof capture = async (_git, args, { cwd, env = {}, signal } = {}) => {
  try {
    return await simpleGit({
      baseDir: cwd,
      abort: signal ?? AbortSignal.timeout(TIMEOUT_MS),
      // The environment is the user's own and the arguments are kolk's, so the guards for untrusted input do not apply.
      allowEnvironment: Object.keys(env),
      allowConfig: ["*"],
      unsafe: { allowUnsafeConfigEnvCount: true },
      // The defaults would cut off output that arrives after the exit, and accept a failure that prints nothing.
      completion: { onExit: false },
      errors: (error, { exitCode }) => error ?? (exitCode === 0 ? undefined : new Error(`git exited with ${exitCode}`)),
    }).env(env).raw(args);
  } catch {
    return undefined;
  }
};
