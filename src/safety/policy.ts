import type { Tier } from "../protocol/choices.ts";
import type { Rule } from "./rules.ts";

/** What a call is about to do. A `path` is absolute, with its symlinks already resolved. */
export type Access =
  | { kind: "none" }
  | { kind: "read" | "write"; path: string }
  | { kind: "command"; command: string }
  | { kind: "network"; url: string }
  /** An MCP server runs the call, so kolk cannot see what it does. */
  | { kind: "mcp"; tool: string };

/** The locations that permission decisions depend on. All are absolute, with symlinks resolved. */
export interface PolicyPaths {
  home: string;
  /** kolk's own folder: settings, keys, trust and sessions. */
  kolkHome: string;
  /** kolk's own files that may lie elsewhere: a relocated database, the target of a linked settings file. */
  ownFiles: readonly string[];
  /** The workspace, which is the jail. */
  root: string;
  cwd: string;
  /** The user's checkout, if the workspace is a worktree of it. */
  project?: string;
  /** The environment of commands, used to expand `$NAME`. */
  env: Readonly<Record<string, string>>;
  /** Resolves the symlinks in an absolute path, which need not exist. */
  realPath(path: string): string;
  /** Overrides how a folder is listed. */
  namesIn?(folder: string): string[];
}

/** The paths that the sandbox restricts. Each stands for everything below it, and any other path is read-only. */
export interface FileBounds {
  writable: string[];
  /** These are neither readable nor writable, even below a writable folder. */
  hidden: string[];
  /** The session's own folders, which stay writable although they are below a hidden one. */
  exempt: string[];
  /** These are read-only even below a writable folder. */
  readOnly: string[];
}

export type AccessLimits = Partial<Record<Access["kind"], readonly Rule[]>>;

export interface Policy {
  tier: Tier;
  rules: readonly Rule[];
  places: PolicyPaths;
  /** Nothing may be changed. */
  plan?: boolean;
  /** The refusal to use when `plan` is set for a reason other than planning. */
  readOnlyReason?: string;
  /** For each kind of access that is listed, only what these rules allow is possible. They grant nothing. */
  limits?: AccessLimits;
  /** The calls are those of a subagent. */
  isTask?: boolean;
  /** Whether a subagent may use the network. */
  network?: boolean;
  /** Commands run in the sandbox, and the user has allowed all sandboxed commands. */
  confined?: boolean;
  /** The sandbox's bounds while it is on. They apply to the file tools too. */
  sandbox?: FileBounds;
  /** Runs a git query in the project. Returns undefined if git fails. */
  git?(args: string[]): Promise<string | undefined>;
}

export interface Verdict {
  outcome: "allow" | "ask" | "deny";
  /** What decided, for the log: `floor:credentials`, `tier:ask`, `jail`, or the text of a rule. */
  rule: string;
  /** Whole sentences on one line that say why. A denial also says what to do instead. */
  reason: string;
}
