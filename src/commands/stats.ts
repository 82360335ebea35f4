import { parseDays } from "../protocol/usage_report.ts";
import { type Answer, type SlashCommand, text } from "./command.ts";

export const statsCommand: SlashCommand = {
  name: "stats",
  usage: "[<days>]",
  summary: "Show spend, tokens, latency and ratings by model and day, and what the tools and the gate did",
  async run(args, { paths, clock, signal }): Promise<Answer> {
    const days = parseDays(args);
    const { usageReport } = await import("../store/stats/report.ts");
    const { statsText } = await import("./stats_text.ts");
    return text(statsText(await usageReport(paths.logs, { days, now: clock.now(), signal })));
  },
};
