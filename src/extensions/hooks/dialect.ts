// Calls as the hooks of other programs expect them, and the way back.
import { absolutePath } from "../../platform/paths.ts";
import { resolve } from "node:path";
import type { Arguments } from "../../protocol/messages.ts";
import type { Call } from "../../tools/pipeline/pipeline.ts";

const OTHER_NAMES = new Map(Object.entries({
  bash: ["Bash", "exec"],
  read: ["Read"],
  write: ["Write"],
  edit: ["Edit", "MultiEdit"],
  list: ["LS"],
  glob: ["Glob"],
  grep: ["Grep"],
  fetch: ["WebFetch"],
  ask: ["AskUserQuestion"],
  todo: ["TodoWrite"],
  subagent: ["Agent", "Task"],
}));

const FILE = { path: "file_path" };
const OTHER_KEYS = new Map(Object.entries<Record<string, string>>({
  read: FILE,
  write: FILE,
  edit: { ...FILE, old: "old_string", new: "new_string" },
  bash: { background: "run_in_background" },
  todo: { items: "todos" },
}));

/** Claude Code's comes first, for a hook whose matcher does not tell which it knows. */
export function namesOf(tool: string): string[] {
  return tool.startsWith("mcp__") ? [tool, tool.slice("mcp__".length)] : [...OTHER_NAMES.get(tool) ?? [], tool];
}

/** The arguments under both names. `file_path` is absolute. */
export function toolInput({ name, args }: Call, from: { cwd: string; home: string }): Arguments {
  const twins = Object.entries(OTHER_KEYS.get(name) ?? {}).filter(([own]) => own in args).map(([own, other]) => [
    other,
    own === "path" ? resolve(absolutePath(String(args.path), from)) : args[own],
  ]);
  return { ...args, ...Object.fromEntries(twins) };
}

/** A hook changes an argument under the name that it knows, and hands the other back as it was, or not at all. */
export function updatedArguments({ name, args }: Call, given: Arguments, updated: Arguments): Arguments {
  if (name.startsWith("mcp__")) return updated;
  const merged = { ...args, ...updated };
  for (const [own, other] of Object.entries(OTHER_KEYS.get(name) ?? {})) {
    if (other in updated && JSON.stringify(updated[other]) !== JSON.stringify(given[other])) {
      merged[own] = updated[other];
    }
    delete merged[other];
  }
  return merged;
}
