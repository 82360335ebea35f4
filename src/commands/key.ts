import type { Answer, SlashCommand } from "./command.ts";

export const keyCommand: SlashCommand = {
  name: "key",
  usage: "[provider] [key] | login | remove | --why",
  summary: "Store an API key, get one from OpenRouter, or show which key counts",
  run: async (args, context): Promise<Answer> => await (await import("./key/mod.ts")).runKey(args, context),
};
