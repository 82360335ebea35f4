import type { Arguments } from "../../../protocol/messages.ts";
import type { VendorCall, VendorOptions, VendorResult } from "../vendor.ts";

/** By its name there: kolk's name, and the arguments that kolk spells otherwise. */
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

/** Its others schedule work for after the turn, or move to another folder, where kolk could not follow. */
export function toolsFor(tools: VendorOptions["tools"]): string {
  const offered = [...TOOLS].filter(([, [name]]) => tools === "all" || (name !== "write" && name !== "edit"));
  return tools === "none" ? "" : offered.map(([theirs]) => theirs).join(",");
}

export function callOf(id: string, tool: string, input: Arguments, nested: boolean): VendorCall {
  const [name, keys] = TOOLS.get(tool) ?? [tool, {}];
  const kept = Object.entries(input).filter(([key]) => !Object.hasOwn(keys, key) && !Object.values(keys).includes(key));
  // Only the argument that the tool really uses may stand under kolk's name, since that is what gets judged.
  const renamed = Object.entries(keys).filter(([key]) => key in input).map(([key, own]) => [own, input[key]]);
  return { id, name, args: Object.fromEntries([...renamed, ...kept]), nested };
}

// `claude` lets a hook mask the output of a command only if that succeeded. So each is made to, and prints its status.

const BEFORE = "(\n";
/** Not `||`, which would turn `set -e` off in the command. */
const AFTER = `\n\n); kolk_status=$?; [ $kolk_status = 0 ] || printf '\\n[failed with exit code %s]\\n' $kolk_status`;
const STATUS = /^\[failed with exit code (\d+)\]$/m;

export function wrapCommand(tool: string, input: Arguments): Arguments {
  const { command } = input;
  return tool === "Bash" && typeof command === "string" ? { ...input, command: BEFORE + command + AFTER } : input;
}

/** The input as the model wrote it, which is what gets judged and shown. */
export function unwrapCommand(input: Arguments): Arguments {
  const { command } = input;
  const isWrapped = typeof command === "string" && command.startsWith(BEFORE) && command.endsWith(AFTER);
  return isWrapped ? { ...input, command: command.slice(BEFORE.length, -AFTER.length) } : input;
}

export function statusIn(output: string): Pick<VendorResult, "status" | "exitCode"> {
  const code = STATUS.exec(output)?.[1];
  return code ? { status: "failed", exitCode: Number(code) } : { status: "ok" };
}
