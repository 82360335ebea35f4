import * as z from "zod/mini";
import { KolkError } from "../../protocol/errors.ts";
import { refuseMaskInCommand } from "../../safety/secrets/masked_edits.ts";
import { sleep } from "../../util/time.ts";
import { NOTE_BYTES } from "../output.ts";
import { describeState } from "../shell/job.ts";
import type { Shell } from "../shell/shell.ts";
import { defineTool, nonEmpty, type Tool, type ToolOutput } from "../tool.ts";

/** This is below the system's limit for one argument. */
const MAX_COMMAND_LENGTH = 100_000;
/** Without a terminal, vim waits for keys until the timeout. With options it may be running a script. */
const OPENS_EDITOR = /^(?:[\w ./-]+&& )*(?:sudo )?(vim?|nvim|nano|emacs)(?: [\w./~][\w./-]*)*\s*$/;

export function bashTool(shell: Shell): Tool {
  return defineTool({
    name: "bash",
    description: "Run a command in a new shell: cd and export do not persist. It gets no input. " +
      "timeout is in seconds. Set background for a server.",
    details: "Each command starts in the working directory, so chain steps with &&. There is no terminal, pager or " +
      "editor. The timeout is usually 120, and at most 900. Long output keeps its start and end, and is saved to a " +
      "file that the result names. You are told when a background command ends.",
    parameters: z.object({
      command: nonEmpty.check(
        z.refine((command) => command.length <= MAX_COMMAND_LENGTH, "is too long; write a script file and run that"),
        z.refine((command) => !command.includes("\0"), "contains a NUL character"),
      ),
      timeout: z.optional(z.number().check(z.nonnegative())),
      background: z.optional(z.boolean()),
    }),
    prepare(args) {
      refuseMaskInCommand(args.command);
      const editor = OPENS_EDITOR.exec(args.command)?.[1];
      if (editor) throw new KolkError(`${editor} needs a terminal, so nothing was run. Use read, edit or write.`);
      return {
        access: { kind: "command", command: args.command },
        async run(context): Promise<ToolOutput> {
          const { runCommand } = await import("../shell/run.ts");
          return runCommand(shell, args, context);
        },
      };
    },
  });
}

/** A poll waits this long for output, because an empty poll costs a whole round. */
const POLL_MS = 1000;
const POLL_STEP_MS = 25;

export function jobTool(shell: Shell): Tool {
  return defineTool({
    name: "job",
    description: "Get the new output of a background command, or stop it.",
    parameters: z.object({ id: z.coerce.string(), action: z.enum(["output", "stop"]) }),
    prepare: ({ id, action }) => ({
      access: { kind: "none" },
      async run({ signal, outputLimit, scrub, save }): Promise<ToolOutput> {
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
        job.isReported = !state.startsWith("running");
        const output = job.takeOutput(outputLimit - NOTE_BYTES, scrub, save);
        return { text: `${output || "No new output."}\n[Job ${id}: ${state}.]` };
      },
    }),
  });
}
