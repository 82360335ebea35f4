import { type Environment, ON_WINDOWS, without } from "./environment.ts";

/** A shell exits with this if a program cannot be started. */
const NOT_STARTED = 127;

/** Runs a program on kolk's terminal, which the caller must have released, and returns its exit code. */
export async function runInForeground(
  { argv: [program = "", ...args], cwd, without: hidden }: { argv: string[]; cwd: string; without: string[] },
  inherited: Environment,
): Promise<number> {
  const env = without(inherited, hidden);
  try {
    return (await new Deno.Command(program, { args, cwd, env, clearEnv: true }).spawn().status).code;
  } catch {
    return NOT_STARTED;
  }
}

const HUNG_UP = 129;

/** Stops the process group, as Ctrl+Z does outside raw mode, and returns after `fg`. Does nothing on Windows. */
export function suspend(): void {
  if (!ON_WINDOWS) Deno.kill(0, "SIGTSTP");
}

/** A closed terminal sends its SIGHUP to the shell, which may not pass it on. */
export function hangUp(): void {
  if (ON_WINDOWS) Deno.exit(HUNG_UP);
  Deno.kill(Deno.pid, "SIGHUP");
}
