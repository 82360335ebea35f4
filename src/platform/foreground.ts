import type { Environment } from "./environment.ts";

/** As a shell reports a program that cannot be started. */
const NOT_STARTED = 127;

/** Runs a program on kolk's own terminal, which the caller has let go of. Gives its exit code. */
export async function runInForeground(
  { argv: [program = "", ...args], cwd, without }: { argv: string[]; cwd: string; without: string[] },
  inherited: Environment,
): Promise<number> {
  const env = Object.fromEntries(Object.entries(inherited).filter(([name]) => !without.includes(name)));
  try {
    return (await new Deno.Command(program, { args, cwd, env, clearEnv: true }).spawn().status).code;
  } catch {
    return NOT_STARTED;
  }
}
