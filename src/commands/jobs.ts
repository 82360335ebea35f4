import { usageError } from "../protocol/errors.ts";
import { oneLine } from "../util/text.ts";
import type { View } from "../protocol/views.ts";
import { describeState } from "../tools/shell/job.ts";
import { firstWord, type SlashCommand, text } from "./command.ts";

export const jobsCommand: SlashCommand = {
  name: "jobs",
  usage: "[stop <id>]",
  summary: "List the background commands, or end one",
  async run(args, { shell }): Promise<View> {
    const [action, id] = firstWord(args);
    if (action) {
      const job = action === "stop" ? shell.jobs.get(id) : undefined;
      if (!job) throw usageError("Use /jobs stop <id>, with an id that /jobs shows.");
      await job.stop();
      return text(`Job ${id}: ${await describeState(job)}`);
    }
    if (!shell.jobs.size) return text("No background jobs.");
    const rows = await Promise.all(
      [...shell.jobs].map(async ([id, job]) => [id, await describeState(job), oneLine(job.command, 80)]),
    );
    return { kind: "table", columns: ["job", "state", "command"], rows };
  },
};
