import type { Paths } from "../config/paths.ts";
import type { Settings } from "../config/schema.ts";
import type { Environment } from "../platform/environment.ts";
import type { Message } from "../protocol/messages.ts";
import type { Policy } from "../safety/policy.ts";
import type { Scrub } from "../safety/scrubber.ts";
import type { Log } from "../store/turn_log.ts";
import type { Shell } from "../tools/shell/shell.ts";
import type { PathResolver } from "../tools/tool.ts";

/** The hooks and servers of one file, as it has them. They are checked when needed, so a wrong one costs only itself. */
export interface ExtensionConfig extends Pick<Settings, "hooks" | "mcpServers"> {
  file: string;
  /** For commands, hooks and servers. */
  env?: Record<string, string>;
  /** Nothing of an `untrusted` file runs. */
  scope: "personal" | "project" | "untrusted";
}

/** What a session gives to all that extends it. */
export interface ExtensionDeps {
  session: { id: string; source: "startup" | "resume" | "clear"; interactive: boolean; isSubagent?: boolean };
  paths: Paths;
  resolver: PathResolver;
  shell: Shell;
  /** With the provider keys that `shell` lacks, for a server whose entry names one as `${NAME}`. */
  env: Environment;
  scrub: Scrub;
  log: Log;
  policy(): Policy;
  messages(): readonly Message[];
  warn(message: string): void;
  notice(message: string): void;
  /** Stops the running turn. */
  halt(reason: string): void;
  /** Makes the running turn a conversation, in which a reply needs no calls. */
  startDialogue(): void;
  /** Runs hooks so that the turn's undo covers them, and gives the files that they changed. */
  trackChanges(files: readonly string[], signal: AbortSignal, run: () => Promise<void>): Promise<string[]>;
}
