import type { Answer, SlashCommand } from "./command.ts";

export const mcpCommand: SlashCommand = {
  name: "mcp",
  usage: "[add | remove | <server>]",
  summary: "List the MCP servers, add or remove one, or start one and show its tools",
  run: async (args, context): Promise<Answer> => await (await import("./mcp/mod.ts")).runMcp(args, context),
};
