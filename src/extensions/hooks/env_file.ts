import { capture } from "../../platform/capture.ts";
import type { Environment } from "../../platform/environment.ts";
import { tryOrUndefined } from "../../util/attempt.ts";
import type { Shell } from "../../tools/shell/shell.ts";

const SHELLS_OWN = /^(?:_|SHLVL|PWD|OLDPWD)$/;

/** Runs SessionStart hooks with a file for their `export` lines, and gives those to the session's commands. */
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

/** A line may depend on the folder, as `source .venv/bin/activate` does. */
async function variablesAfter(file: string, { program, env }: Shell, cwd: string): Promise<Environment> {
  const listing = await capture(program, ["-c", '. "$0" >/dev/null; env -0', file], { cwd, env }) ?? "";
  const variables = listing.matchAll(/([^=\0]+)=([^\0]*)\0/g).map(([, name = "", value = ""]) =>
    [name, value] as const
  );
  return Object.fromEntries(variables.filter(([name]) => !SHELLS_OWN.test(name)));
}
