import { capture } from "../../platform/capture.ts";
import { probe } from "../../platform/probe.ts";
import type { Shell } from "../../tools/shell/shell.ts";

const SHELLS_OWN = /^(?:_|SHLVL|PWD|OLDPWD)$/;

/** Runs SessionStart hooks with a file for their `export` lines, and gives those to the session's commands. */
export async function withEnvFile<T>(shell: Shell, run: (file: string) => Promise<T>): Promise<T> {
  const file = Deno.makeTempFileSync({ prefix: "kolk-env-" });
  try {
    const result = await run(file);
    const args = ["-c", '. "$0" >/dev/null; env -0', file];
    const listing = probe(() => Deno.statSync(file).size) ? await capture(shell.program, args, { env: shell.env }) : "";
    const variables = [...listing?.matchAll(/([^=\0]+)=([^\0]*)\0/g) ?? []].map((
      [, name = "", value = ""],
    ) => [name, value]);
    shell.export(Object.fromEntries(variables.filter(([name = ""]) => !SHELLS_OWN.test(name))));
    return result;
  } finally {
    probe(() => Deno.removeSync(file));
  }
}
