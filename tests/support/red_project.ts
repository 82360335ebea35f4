// A scratch project whose tests fail: runs them, traces them, and opens its code for the locator.
import assert from "node:assert/strict";
import { relative, resolve } from "node:path";
import { traceTests } from "../../src/agent/check/coverage/trace_tests.ts";
import { findWorkspace } from "../../src/platform/workspace.ts";
import { ProjectCode } from "../../src/context/locate/project_code.ts";
import type { TestCoverage } from "../../src/context/locate/types.ts";
import { ProjectFiles } from "../../src/tools/files/project_files.ts";
import type { Scratch } from "./scratch.ts";

export function codeOf({ cwd, env }: Scratch, hides = (_path: string) => false): ProjectCode {
  const resolver = {
    workspace: findWorkspace(cwd),
    resolve: (path: string) => resolve(cwd, path),
    show: (path: string) => relative(cwd, path),
    hiddenFrom: () => hides,
  };
  return new ProjectCode(new ProjectFiles(resolver, env, (text) => text), new AbortController().signal);
}

async function run({ cwd, env }: Scratch, command: string, variables: Record<string, string> = {}) {
  const { code, stdout } = await new Deno.Command("sh", {
    args: ["-c", `exec 2>&1; ${command}`],
    cwd,
    env: { ...env, ...variables },
    clearEnv: true,
  }).output();
  return { exitCode: code, text: new TextDecoder().decode(stdout) };
}

export async function redOutput(scratch: Scratch, command: string): Promise<string> {
  const { exitCode, text } = await run(scratch, command);
  assert.notEqual(exitCode, 0, text);
  return text;
}

/** Also holds that tracing leaves nothing behind, in the project or in the temp folder. */
export async function traced(scratch: Scratch, command: string, seconds = 1) {
  const temp = scratch.env.TMPDIR = scratch.path("../temp folder");
  Deno.mkdirSync(temp, { recursive: true });
  const output = await redOutput(scratch, command);
  const state = () => scratch.git("status", "--porcelain", "--ignored", "-uall");
  const before = state();
  const coverage: TestCoverage[] | undefined = await traceTests({
    command,
    output,
    workspace: findWorkspace(scratch.cwd),
    env: scratch.env,
    seconds,
    run: (variables) => run(scratch, command, variables),
  });
  assert.equal(state(), before);
  assert.deepEqual([...Deno.readDirSync(temp)].filter(({ name }) => name.startsWith("kolk")), []);
  return { output, coverage };
}
