import type { Arguments } from "../../../protocol/messages.ts";
import type { VendorCall, VendorOptions, VendorResult } from "../vendor.ts";

/** Maps each claude tool to kolk's name for it and to the arguments that kolk names differently. */
const TOOLS = new Map(Object.entries<[name: string, keys: Record<string, string>]>({
  Bash: ["bash", {}],
  Read: ["read", { file_path: "path" }],
  Grep: ["grep", {}],
  Glob: ["glob", {}],
  WebFetch: ["fetch", {}],
  WebSearch: ["web_search", {}],
  Task: ["subagent", { description: "name" }],
  Agent: ["subagent", { description: "name" }],
  Write: ["write", { file_path: "path" }],
  Edit: ["edit", { file_path: "path", old_string: "old", new_string: "new" }],
  NotebookEdit: ["edit", { notebook_path: "path" }],
}));

/** claude's other tools schedule work after the turn or change directory, which kolk cannot track. */
export function toolsFor(tools: VendorOptions["tools"]): string {
  const offered = [...TOOLS].filter(([, [name]]) => tools === "all" || (name !== "write" && name !== "edit"));
  return tools === "none" ? "" : offered.map(([theirs]) => theirs).join(",");
}

export function callOf(id: string, tool: string, input: Arguments, nested: boolean): VendorCall {
  const [name, keys] = TOOLS.get(tool) ?? [tool, {}];
  const kept = Object.entries(input).filter(([key]) => !Object.hasOwn(keys, key) && !Object.values(keys).includes(key));
  // The permission check reads kolk's argument names, so those must hold the values that the tool really uses.
  const renamed = Object.entries(keys).filter(([key]) => key in input).map(([key, own]) => [own, input[key]]);
  return { id, name, args: Object.fromEntries([...renamed, ...kept]), nested };
}

// claude lets a hook mask a command's output only on success, so commands are wrapped to exit 0 and print their status.

const BEFORE = "(\n";
/** This avoids `||`, which would disable `set -e` inside the command. */
const AFTER = `\n\n); kolk_status=$?; [ $kolk_status = 0 ] || printf '\\n[failed with exit code %s]\\n' $kolk_status`;
const STATUS = /^\[failed with exit code (\d+)\]$/m;

export function wrapCommand(tool: string, input: Arguments): Arguments {
  const { command } = input;
  return tool === "Bash" && typeof command === "string" ? { ...input, command: BEFORE + command + AFTER } : input;
}

/** Recovers the command as the model wrote it, for permission checks and display. */
export function unwrapCommand(input: Arguments): Arguments {
  const { command } = input;
  const isWrapped = typeof command === "string" && command.startsWith(BEFORE) && command.endsWith(AFTER);
  return isWrapped ? { ...input, command: command.slice(BEFORE.length, -AFTER.length) } : input;
}

export function statusIn(output: string): Pick<VendorResult, "status" | "exitCode"> {
  const code = STATUS.exec(output)?.[1];
  return code ? { status: "failed", exitCode: Number(code) } : { status: "ok" };
}
