// The order of the slash commands in every list, and the other names that people type for them.

/** By job. The first group is what a session needs every day. */
export const COMMAND_GROUPS: readonly (readonly [title: string, names: readonly string[]])[] = [
  ["Every day", ["model", "diff", "undo", "plan", "review", "commit", "new", "resume"]],
  ["Changes", ["redo", "rewind", "back", "retry", "check", "pr"]],
  ["Session", ["status", "btw", "compact", "context", "sessions", "copy", "shell", "jobs", "clear", "exit", "quit"]],
  ["Permissions", ["permissions", "ask", "auto-approve", "full-auto", "rules", "sandbox", "quota"]],
  ["Models", ["effort", "login", "key", "plogin", "plans", "pmodels", "localia", "ladder", "continue"]],
  ["Larger jobs", ["mode", "tries", "runs", "saga"]],
  ["Project", ["init", "remember", "memory", "index", "locate", "skills", "mcp", "hooks", "import"]],
  ["Usage", ["stats", "dash", "rate"]],
  ["Setup", ["help", "config", "doctor", "theme", "vim", "mouse", "pair", "devices", "update"]],
];

/** Names from other tools that run one of kolk's commands, unless a file of the user's has that name. */
export const COMMAND_ALIASES: ReadonlyMap<string, string> = new Map(Object.entries({
  cost: "status",
  usage: "stats",
  models: "model",
  export: "sessions export",
  fork: "sessions fork",
  rename: "sessions rename",
}));

/** Names from other tools whose meaning differs a little, so they are only suggested. */
export const COMMAND_SYNONYMS: ReadonlyMap<string, string> = new Map(Object.entries({
  agents: "skills",
  approvals: "permissions",
  dashboard: "dash",
  keys: "key",
  logout: "key",
  upgrade: "update",
}));

export function inGroupOrder<T extends { name: string }>(commands: readonly T[]): T[] {
  const order = COMMAND_GROUPS.flatMap(([, names]) => names);
  return commands.toSorted((a, b) => order.indexOf(a.name) - order.indexOf(b.name));
}

export function slashNames(names: readonly string[]): string {
  return names.map((name) => `/${name}`).join(" ");
}
