import { usageError } from "../../protocol/errors.ts";
import type { View } from "../../protocol/views.ts";
import { type SlashCommand, text } from "./command.ts";

export const quotaCommand: SlashCommand<"quotas"> = {
  name: "quota",
  usage: "[renew]",
  summary: "Show this session's tool call quotas, or reset them",
  run(args, { refuseIfRelayed, services: { quotas } }): View {
    if (args && args.toLowerCase() !== "renew") {
      throw usageError(`Unknown action "${args}". Use /quota or /quota renew.`);
    }
    if (!quotas.enabled) return text("Quotas are disabled in the settings.");
    if (args) {
      refuseIfRelayed();
      quotas.renew(quotas.tools);
      return text("Reset this session's quotas.");
    }
    const rows = [...new Set(["bash", "fetch", ...quotas.tools])].map((tool) => {
      const { perMinute, perSession } = quotas.limits(tool);
      return [tool, ...[quotas.use(tool).count, perSession, perMinute].map(String)];
    });
    return { kind: "table", columns: ["tool", "calls", "per session", "per minute"], rows };
  },
};
