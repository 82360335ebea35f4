import type { SlashCommand } from "./command.ts";

export const localiaCommand: SlashCommand = {
  name: "localia",
  usage: "[plan|pull|check|forget] [model]",
  summary: "See what this machine can run, pull a model that fits, or test one",
  run: async (args, context) => (await import("./localia/mod.ts")).runLocalia(args, context),
};
