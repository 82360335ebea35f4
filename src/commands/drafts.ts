import type { SlashCommand } from "./command.ts";

export const draftCommands: readonly SlashCommand[] = [{
  name: "commit",
  usage: "[<hint>]",
  summary: "Draft a commit message from the staged changes, and show the command",
  run: async (hint, context) => (await import("./drafts/mod.ts")).draftCommit(hint, context),
}, {
  name: "pr",
  usage: "[<base branch>]",
  summary: "Draft a pull request from this branch's commits, and show the command",
  run: async (base, context) => (await import("./drafts/mod.ts")).draftPullRequest(base, context),
}];
