import { realPath } from "../../src/platform/paths.ts";
import { landlockAbi } from "../../src/platform/sandbox/landlock.ts";
import type { PolicyPaths } from "../../src/safety/policy.ts";
import type { Job } from "../../src/tools/shell/job.ts";
import { Sandbox } from "../../src/tools/shell/sandbox.ts";
import { Shell } from "../../src/tools/shell/shell.ts";
import { isInstalled, scenario, type Scratch } from "../support/scratch.ts";

export const LINUX = Deno.build.os === "linux";
const ABI = LINUX ? landlockAbi() : Infinity;

export interface Needs {
  programs?: string[];
  /** The least version of Landlock, on Linux. */
  abi?: number;
  linux?: boolean;
}

/** A scenario that is skipped where the system lacks what it needs. */
export function confined(name: string, needs: Needs, body: (s: Scratch) => Promise<void>) {
  const { programs = [], abi = 1, linux = false } = needs;
  scenario(name, (s) => {
    Deno.mkdirSync(s.env.TMPDIR = s.path("../t"));
    return body(s);
  }, ABI < abi || (linux && !LINUX) || !programs.every(isInstalled));
}

export function placesOf(s: Scratch): PolicyPaths {
  return { home: s.home, kolkHome: s.kolkHome, ownFiles: [], root: s.cwd, cwd: s.cwd, env: s.env, realPath };
}

export function shellIn(s: Scratch, setting: Sandbox["setting"]): Shell {
  const shell = new Shell(s, s.env, new Sandbox(() => setting !== false, setting, placesOf(s)));
  s.after(() => shell.close());
  return shell;
}

export async function outcomeOf(job: Job) {
  await job.finished;
  return { code: job.exitCode, output: job.takeOutput(10_000, (text) => text) };
}

export async function run(shell: Shell, command: string) {
  return outcomeOf(await shell.start(command));
}

export const python = (code: string) => `python3 -c '${code}'`;
