import type { Answer, SlashCommand } from "./command.ts";

export const importCommand: SlashCommand = {
  name: "import",
  usage: "[all | <kind> | <numbers>]",
  summary: "Show your hooks, MCP servers, skills and rules in Claude Code and Julia Code; copy those you name",
  run: async (args, context): Promise<Answer> => await (await import("./import/mod.ts")).runImport(args, context),
};
