import { ON_WINDOWS } from "./system.ts";

const HUNG_UP = 129;

/** Stops the whole process group, as Ctrl+Z does outside raw mode, and returns after `fg`. Windows has no such thing. */
export function suspend(): void {
  if (!ON_WINDOWS) Deno.kill(0, "SIGTSTP");
}

/** A closed terminal sends its SIGHUP to the shell, which may not pass it on. */
export function hangUp(): void {
  if (ON_WINDOWS) Deno.exit(HUNG_UP);
  Deno.kill(Deno.pid, "SIGHUP");
}
