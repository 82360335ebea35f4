import { capture } from "../../platform/capture.ts";
import type { Environment } from "../../platform/environment.ts";
import type { StartOptions } from "../../platform/process_groups.ts";
import type { Shell } from "../../tools/shell/shell.ts";
import { tryOrUndefined } from "../../util/attempt.ts";
import { drain } from "../../util/streams.ts";
import { within } from "../../util/time.ts";
import type { Hook } from "./hook_config.ts";
import type { HookOutput } from "./output.ts";

/** A response may contain a whole file. */
const MAX_KEPT = 4_000_000;
/** A hook's background child keeps the pipes open, and may run until the session ends. */
const DRAIN_MS = 200;

export async function runHookCommand(
  { command, timeoutMs }: Hook,
  input: string,
  { shell, signal, ...options }: StartOptions & { shell: Shell; signal: AbortSignal },
): Promise<HookOutput> {
  const group = await shell.startUnconfined([shell.program, "-c", command], options);
  // Many hooks never read stdin, so write errors are ignored.
  group.input.write(new TextEncoder().encode(input)).then(() => group.input.close()).catch(() => {});
  const printed: HookOutput = { code: undefined, stdout: "", stderr: "" };
  const keep = (name: "stdout" | "stderr") => (text: string): void => {
    if (printed[name].length < MAX_KEPT) printed[name] += text;
  };
  const drained = Promise.allSettled([drain(group.output, keep("stdout")), drain(group.errors, keep("stderr"))]);
  try {
    printed.code = await within(timeoutMs, group.exited, signal);
  } finally {
    if (printed.code === undefined) await group.end();
  }
  await within(DRAIN_MS, drained);
  return { ...printed };
}

const SHELL_VARIABLES = /^(?:_|SHLVL|PWD|OLDPWD)$/;

/** Gives SessionStart hooks a file for `export` lines, and applies those to the session's shell. */
export async function withEnvFile<T>(shell: Shell, cwd: string, run: (file: string) => Promise<T>): Promise<T> {
  const file = Deno.makeTempFileSync({ prefix: "kolk-env-" });
  try {
    const result = await run(file);
    if (tryOrUndefined(() => Deno.statSync(file).size)) shell.export(await variablesAfter(file, shell, cwd));
    return result;
  } finally {
    tryOrUndefined(() => Deno.removeSync(file));
  }
}

/** The file is sourced in `cwd`, because lines such as `source .venv/bin/activate` depend on it. */
async function variablesAfter(file: string, { program, env }: Shell, cwd: string): Promise<Environment> {
  const listing = await capture(program, ["-c", '. "$0" >/dev/null; env -0', file], { cwd, env }) ?? "";
  const variables = listing.matchAll(/([^=\0]+)=([^\0]*)\0/g).map(([, name = "", value = ""]) =>
    [name, value] as const
  );
  return Object.fromEntries(variables.filter(([name]) => !SHELL_VARIABLES.test(name)));
}
