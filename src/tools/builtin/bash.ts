import * as z from "zod/mini";
import { refuseMaskInCommand } from "../../safety/secrets/mask_guard.ts";
import type { Shell } from "../shell/shell.ts";
import { defineTool, nonEmpty, type Tool, type ToolOutput } from "../tool.ts";

/** Below what the system takes as one argument. */
const LONGEST_COMMAND = 100_000;

export function bashTool(shell: Shell): Tool {
  return defineTool({
    name: "bash",
    description: "Run a shell command. It gets no input. timeout is in seconds. Set background for a server.",
    parameters: z.object({
      command: nonEmpty.check(
        z.refine((command) => command.length <= LONGEST_COMMAND, "is too long; write a script file and run that"),
        z.refine((command) => !command.includes("\0"), "holds a NUL character"),
      ),
      timeout: z.optional(z.number().check(z.nonnegative())),
      background: z.optional(z.boolean()),
    }),
    prepare(args) {
      refuseMaskInCommand(args.command);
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
