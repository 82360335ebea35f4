import * as z from "zod/mini";
import { KolkError } from "../../protocol/errors.ts";
import { refuseMaskInCommand } from "../../safety/secrets/mask_guard.ts";
import type { Shell } from "../shell/shell.ts";
import { defineTool, nonEmpty, type Tool, type ToolOutput } from "../tool.ts";

/** Below what the system takes as one argument. */
const LONGEST_COMMAND = 100_000;
/** Without a terminal, vim waits for keys until the timeout. With options it may be running a script. */
const OPENS_EDITOR = /^(?:[\w ./-]+&& )*(?:sudo )?(vim?|nvim|nano|emacs)(?: [\w./~][\w./-]*)*\s*$/;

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
