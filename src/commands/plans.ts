import type { SlashCommand } from "./command.ts";

export const subscriptionCommands: readonly SlashCommand[] = [{
  name: "plans",
  usage: "[<filter>]",
  summary: "List the subscriptions that kolk can use, and how each stands",
  run: async (filter, context) => (await import("./plans/lists.ts")).listPlans(filter, context),
}, {
  name: "plogin",
  usage: "[claude | codex]",
  summary: "Sign in to a subscription, through the vendor's own program",
  run: async (args, context) => (await import("./plans/login.ts")).login(args, context),
}, {
  name: "pmodels",
  usage: "[<filter>]",
  summary: "List the models of your subscriptions, and how each is known",
  run: async (filter, context) => (await import("./plans/lists.ts")).listModels(filter, context),
}];
