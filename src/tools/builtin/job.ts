import * as z from "zod/mini";
import { sleep } from "../../util/time.ts";
import { KolkError } from "../../protocol/errors.ts";
import { NOTE_BYTES } from "../output.ts";
import { describeState } from "../shell/job.ts";
import type { Shell } from "../shell/shell.ts";
import { defineTool, type Tool, type ToolOutput } from "../tool.ts";

/** A poll waits this long for news, since every empty one costs a whole round. */
const POLL_MS = 1000;
const POLL_STEP_MS = 25;

export function jobTool(shell: Shell): Tool {
  return defineTool({
    name: "job",
    description: "Get the new output of a background command, or stop it.",
    parameters: z.object({ id: z.coerce.string(), action: z.enum(["output", "stop"]) }),
    prepare: ({ id, action }) => ({
      access: { kind: "none" },
      async run({ signal, outputLimit, scrub }): Promise<ToolOutput> {
        const job = shell.jobs.get(id);
        if (!job) {
          const known = [...shell.jobs.keys()].join(", ") || "none; jobs end when kolk exits";
          throw new KolkError(`There is no job ${id}. The jobs are: ${known}.`);
        }
        if (action === "stop") await job.stop();
        for (let waited = 0; waited < POLL_MS && job.running && !job.hasOutput; waited += POLL_STEP_MS) {
          await sleep(POLL_STEP_MS, signal);
        }
        const state = await describeState(job);
        const output = job.takeOutput(outputLimit - NOTE_BYTES, scrub);
        return { text: `${output || "No new output."}\n[Job ${id}: ${state}.]` };
      },
    }),
  });
}
