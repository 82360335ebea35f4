import type { Tier } from "../protocol/choices.ts";
import type { Rule } from "./rules.ts";
import type { Bounds } from "./sandbox/bounds.ts";

/** What a call is about to do. A `path` is absolute, with its symlinks already resolved. */
export type Access =
  | { kind: "none" }
  | { kind: "read" | "write"; path: string }
  | { kind: "command"; command: string }
  | { kind: "network"; url: string }
  /** An MCP server does it, so kolk cannot see what it is. */
  | { kind: "mcp"; tool: string };

/** The places that decisions depend on. All are absolute, with their symlinks resolved. */
export interface PolicyPaths {
  home: string;
  /** kolk's own folder: settings, keys, trust and sessions. */
  kolkHome: string;
  /** kolk's own files that may lie elsewhere: a relocated database, the target of a linked settings file. */
  ownFiles: readonly string[];
  /** The workspace, which is the jail. */
  root: string;
  cwd: string;
  /** The user's own tree, where the workspace is a worktree of it. */
  project?: string;
  /** The environment that commands get, to expand `$NAME` with. */
  env: Readonly<Record<string, string>>;
  /** Resolves the symlinks in an absolute path, which need not exist. */
  realPath(path: string): string;
  /** Lists a folder, in place of the real disk. */
  namesIn?(folder: string): string[];
}

export type FileBounds = Pick<Bounds, "writable" | "hidden" | "exempt" | "readOnly">;

export interface Policy {
  tier: Tier;
  rules: readonly Rule[];
  places: PolicyPaths;
  /** Nothing may be changed. */
  plan?: boolean;
  /** What a call that would change something is told then, where planning is not the reason. */
  whyReadOnly?: string;
  /** Of a subagent: whether it has the network. */
  network?: boolean;
  /** Commands run in the sandbox, and the user has allowed all that do. */
  confined?: boolean;
  /** While the sandbox is on, what it holds commands to. The file tools keep to the same. */
  sandbox?: FileBounds;
  /** Puts a question to git in the project. Gives undefined where git fails. */
  git?(args: string[]): Promise<string | undefined>;
}

export interface Verdict {
  outcome: "allow" | "ask" | "deny";
  /** What decided, for the log: `floor:credentials`, `tier:ask`, `jail`, or the text of a rule. */
  rule: string;
  /** For `ask`, why; for `deny`, why and what to do instead. Whole sentences on one line. */
  reason: string;
}
