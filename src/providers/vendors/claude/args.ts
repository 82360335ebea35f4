import type { Tier } from "../../../protocol/choices.ts";
import type { VendorOptions } from "../vendor.ts";
import { toolsFor } from "./calls.ts";

export const BASE_ARGS: readonly string[] = [
  ...["-p", "--verbose", "--input-format", "stream-json", "--output-format", "stream-json"],
  // Without these flags, claude runs a repository's hooks and MCP servers without asking.
  ...["--safe-mode", "--setting-sources", ""],
];

export const ADDED_ENV = {
  // A background task would start a new turn when it ends.
  CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: "1",
  // kolk's permission check assumes that each command starts in the working directory.
  CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR: "1",
  // claude would otherwise read each `@path` in a prompt, including piped input, without a call that kolk could deny.
  CLAUDE_CODE_DISABLE_ATTACHMENTS: "1",
};

const MODES: Record<Tier, string> = {
  "ask": "default",
  "auto-approve": "acceptEdits",
  "full-auto": "bypassPermissions",
};

/** claude's plan mode writes the plan to a file, so a read-only turn uses the default mode instead. */
export function modeFor({ tier, tools }: VendorOptions, isRoot: boolean): string {
  // claude refuses `bypassPermissions` as root. kolk then approves each call, which has the same effect.
  return MODES[tools !== "all" ? "ask" : tier === "full-auto" && isRoot ? "auto-approve" : tier];
}

export function argsFor(model: string | undefined, options: VendorOptions, isRoot: boolean): string[] {
  return [
    ...BASE_ARGS,
    ...["--include-partial-messages", "--disable-slash-commands", "--tools", toolsFor(options.tools)],
    ...["--permission-mode", modeFor(options, isRoot), "--permission-prompt-tool", "stdio"],
    ...model ? ["--model", model] : [],
    ...options.level ? ["--effort", options.level] : [],
    ...options.once ? ["--no-session-persistence"] : [],
  ];
}
