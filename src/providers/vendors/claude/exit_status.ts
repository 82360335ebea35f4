// `claude` lets a hook mask the output of a command only if that succeeded. So each is made to, and prints its status.
import type { Arguments } from "../../../protocol/messages.ts";
import type { VendorResult } from "../vendor.ts";

const BEFORE = "(\n";
/** Not `||`, which would turn `set -e` off in the command. */
const AFTER = `\n\n); kolk_status=$?; [ $kolk_status = 0 ] || printf '\\n[failed with exit code %s]\\n' $kolk_status`;
const STATUS = /^\[failed with exit code (\d+)\]$/m;

export function printingStatus(tool: string, input: Arguments): Arguments {
  const { command } = input;
  return tool === "Bash" && typeof command === "string" ? { ...input, command: BEFORE + command + AFTER } : input;
}

/** The input as the model wrote it, which is what gets judged and shown. */
export function asWritten(input: Arguments): Arguments {
  const { command } = input;
  const isWrapped = typeof command === "string" && command.startsWith(BEFORE) && command.endsWith(AFTER);
  return isWrapped ? { ...input, command: command.slice(BEFORE.length, -AFTER.length) } : input;
}

export function statusIn(output: string): Pick<VendorResult, "status" | "exitCode"> {
  const code = STATUS.exec(output)?.[1];
  return code ? { status: "failed", exitCode: Number(code) } : { status: "ok" };
}
