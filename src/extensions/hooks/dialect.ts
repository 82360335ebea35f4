// Calls as the hooks of other programs expect them, and the way back.
import { absolutePath, resolve } from "../../platform/paths.ts";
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

/** Hooks hand back all that they were `given`, or a part, so only what one of them changed counts. */
export function updatedArguments({ name, args }: Call, given: Arguments, updates: readonly Arguments[]): Arguments {
  const ownKeys = new Map(Object.entries(OTHER_KEYS.get(name) ?? {}).map(([own, other]) => [other, own]));
  const changes = updates.flatMap((update) => Object.entries(update))
    .filter(([key, value]) => JSON.stringify(value) !== JSON.stringify(given[key]))
    .map(([key, value]) => [ownKeys.get(key) ?? key, value]);
  // An MCP tool's arguments have one spelling, so there a hook can also take one away.
  const kept = Object.entries(args)
    .filter(([key]) => !name.startsWith("mcp__") || updates.every((update) => key in update));
  return Object.fromEntries([...kept, ...changes]);
}
