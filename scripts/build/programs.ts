import { Failure } from "./failure.ts";

export interface Outcome {
  success: boolean;
  stdout: string;
  stderr: string;
}

/** Runs a program to its end. One that is not installed counts as having failed. */
export async function attempt(program: string, args: string[], options: Deno.CommandOptions = {}): Promise<Outcome> {
  const command = new Deno.Command(program, {
    ...options,
    args,
    env: { NO_COLOR: "1", ...options.env },
    stdin: "null",
    stdout: "piped",
    stderr: "piped",
  });
  try {
    const { success, stdout, stderr } = await command.spawn().output();
    const decoder = new TextDecoder();
    return { success, stdout: decoder.decode(stdout), stderr: decoder.decode(stderr) };
  } catch (error) {
    if (!(error instanceof Deno.errors.NotFound)) throw error;
    return { success: false, stdout: "", stderr: `${program} was not found. Install it and try again.` };
  }
}

/** Runs a program that has to succeed. */
export async function run(program: string, args: string[], options: Deno.CommandOptions = {}): Promise<void> {
  const { success, stderr } = await attempt(program, args, options);
  if (!success) throw new Failure(`${[program, ...args].join(" ")} failed:\n${stderr.trim()}`);
}
