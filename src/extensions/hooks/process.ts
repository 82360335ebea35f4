import type { StartOptions } from "../../platform/process_groups.ts";
import { within } from "../../util/time.ts";
import type { Shell } from "../../tools/shell/shell.ts";
import { drain } from "../drain.ts";
import type { Printed } from "./answer.ts";
import type { Hook } from "./declarations.ts";

/** An answer may hold a whole file. */
const MAX_KEPT = 4_000_000;
/** A child that is left in the background holds the pipes, and may live on until the session ends. */
const DRAIN_MS = 200;

export async function runHookCommand(
  { command, timeoutMs }: Hook,
  input: string,
  { shell, signal, ...options }: StartOptions & { shell: Shell; signal: AbortSignal },
): Promise<Printed> {
  const group = await shell.startUnconfined([shell.program, "-c", command], options);
  // Many hooks never read it.
  group.input.write(new TextEncoder().encode(input)).then(() => group.input.close()).catch(() => {});
  const printed: Printed = { code: undefined, stdout: "", stderr: "" };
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
