import { usageError } from "../protocol/errors.ts";
import type { View } from "../protocol/views.ts";
import { type SlashCommand, text } from "./command.ts";

export const quotaCommand: SlashCommand = {
  name: "quota",
  usage: "[renew]",
  summary: "Show how many calls this session has made and may make, or start counting afresh",
  run(args, { quotas, refuseIfRelayed }): View {
    if (args && args.toLowerCase() !== "renew") {
      throw usageError(`/quota has no "${args}". Use /quota or /quota renew.`);
    }
    if (!quotas.enabled) return text("The settings turn quotas off.");
    if (args) {
      refuseIfRelayed();
      quotas.renew(quotas.tools);
      return text("This session's quotas are renewed.");
    }
    const rows = [...new Set(["bash", "fetch", ...quotas.tools])].map((tool) => {
      const { perMinute, perSession } = quotas.limits(tool);
      return [tool, ...[quotas.use(tool).count, perSession, perMinute].map(String)];
    });
    return { kind: "table", columns: ["tool", "calls", "per session", "per minute"], rows };
  },
};
