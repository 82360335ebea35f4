import type { Tier } from "../../../protocol/choices.ts";
import type { VendorOptions } from "../vendor.ts";
import { toolsFor } from "./calls.ts";

export const BASE_ARGS: readonly string[] = [
  ...["-p", "--verbose", "--input-format", "stream-json", "--output-format", "stream-json"],
  // Without these it runs a repository's hooks and MCP servers, and asks nobody.
  ...["--safe-mode", "--setting-sources", ""],
];

export const ADDED_ENV = {
  // A background task would start a turn of its own when it ends.
  CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: "1",
  // kolk judges each command as starting in the working directory.
  CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR: "1",
  // It would read each `@path` in a prompt, piped input included, with no call that kolk could refuse.
  CLAUDE_CODE_DISABLE_ATTACHMENTS: "1",
};

const MODES: Record<Tier, string> = {
  "ask": "default",
  "auto-approve": "acceptEdits",
  "full-auto": "bypassPermissions",
};

/** Its own plan mode wants to write the plan to a file, so a turn that only reads takes the mode that asks. */
export function modeFor({ tier, tools }: VendorOptions, isRoot: boolean): string {
  // It refuses the bypass to root. kolk then says yes to each call, which comes to the same.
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
