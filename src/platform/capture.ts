import { abortable } from "../util/time.ts";
import type { Environment } from "./environment.ts";
import { launchOf } from "./windows/programs.ts";

const LIMIT_MS = 10_000;

/**
 * Runs a short helper program and returns its output, or undefined if it is missing, fails or times out. A `signal`
 * replaces the default timeout.
 */
export async function capture(
  program: string,
  args: string[],
  options: { cwd?: string; env?: Environment; signal?: AbortSignal } = {},
): Promise<string | undefined> {
  try {
    const { argv, env } = launchOf([program, ...args], options.env ?? {});
    const { success, stdout } = await new Deno.Command(program, {
      args: argv.slice(1),
      cwd: options.cwd,
      env,
      clearEnv: options.env !== undefined,
      stdin: "null",
      stderr: "null",
      signal: options.signal ?? AbortSignal.timeout(LIMIT_MS),
    }).output();
    return success ? new TextDecoder().decode(stdout) : undefined;
  } catch {
    return undefined;
  }
}

/**
 * Runs a short helper program on `input`, with exactly the given environment. Returns its output even if it fails, or
 * undefined if it is missing, is cancelled or times out.
 */
export async function captureWithInput(
  program: string,
  args: string[],
  options: { input: string; cwd: string; env: Environment; signal?: AbortSignal },
): Promise<{ code: number; stdout: string; stderr: string } | undefined> {
  const { input, cwd, env } = options;
  const signal = AbortSignal.any([...options.signal ? [options.signal] : [], AbortSignal.timeout(LIMIT_MS)]);
  try {
    signal.throwIfAborted();
    const pipes = { stdin: "piped", stdout: "piped", stderr: "piped" } as const;
    const child = new Deno.Command(program, { args, cwd, env, clearEnv: true, signal, ...pipes }).spawn();
    // The program may close its input early.
    new Blob([input]).stream().pipeTo(child.stdin).catch(() => {});
    // A wrapper's child can keep the pipes open after the wrapper exits.
    const output = await abortable(child.output(), signal);
    const decoder = new TextDecoder();
    return { code: output.code, stdout: decoder.decode(output.stdout), stderr: decoder.decode(output.stderr) };
  } catch {
    return undefined;
  }
}
