import type { Environment } from "./environment.ts";

const LIMIT_MS = 10_000;

/** Runs a short helper program. Gives its output, or undefined if it is missing, fails or takes too long. */
export async function capture(
  program: string,
  args: string[],
  options: { cwd?: string; env?: Environment } = {},
): Promise<string | undefined> {
  try {
    const { success, stdout } = await new Deno.Command(program, {
      args,
      cwd: options.cwd,
      env: options.env,
      clearEnv: options.env !== undefined,
      stdin: "null",
      stderr: "null",
      signal: AbortSignal.timeout(LIMIT_MS),
    }).output();
    return success ? new TextDecoder().decode(stdout) : undefined;
  } catch {
    return undefined;
  }
}
