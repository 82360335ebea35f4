import type { Paths } from "../config/paths.ts";
import type { Settings } from "../config/schema.ts";
import type { Environment } from "../platform/environment.ts";
import type { Message } from "../protocol/messages.ts";
import type { Policy } from "../safety/policy.ts";
import type { Scrub } from "../safety/scrubber.ts";
import type { KeyHandle } from "../safety/secrets/key_handle.ts";
import type { ModelCatalogCache } from "../store/model_tables.ts";
import type { Log } from "../store/turn_log.ts";
import type { Shell } from "../tools/shell/shell.ts";
import type { PathResolver } from "../tools/tool.ts";

/** One settings file's raw hooks and servers. Each is validated on use, so an invalid one does not affect the rest. */
export interface ExtensionConfig extends Pick<Settings, "hooks" | "mcpServers"> {
  file: string;
  /** Variables for commands, hooks and servers. */
  env?: Record<string, string>;
  /** Nothing from an `untrusted` file is run. */
  scope: "personal" | "project" | "untrusted";
}

/** What hooks, MCP servers and skills need from the session. */
export interface ExtensionDeps {
  session: { id: string; source: "startup" | "resume" | "clear"; interactive: boolean; isSubagent?: boolean };
  paths: Paths;
  resolver: PathResolver;
  shell: Shell;
  /** Includes the provider keys that `shell` lacks, for server entries that refer to one as `${NAME}`. */
  env: Environment;
  scrub: Scrub;
  maskKey(key: KeyHandle): void;
  log: Log;
  policy(): Policy;
  messages(): readonly Message[];
  warn(message: string): void;
  notice(message: string): void;
  /** Whether the model has the `subagent` tool. */
  mayDelegate(): boolean;
  /** Keeps values between sessions. */
  cache: Pick<ModelCatalogCache, "get" | "set">;
  halt(reason: string): void;
  /** Makes the running turn a conversation, in which a reply needs no calls. */
  startDialogue(): void;
  /** Runs hooks with their changes tracked for undo, and returns the files that they changed. */
  trackChanges(files: readonly string[], signal: AbortSignal, run: () => Promise<void>): Promise<string[]>;
}
