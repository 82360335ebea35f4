import * as z from "zod/mini";
import { attempt, MissingPath, statFile } from "../files/inspect.ts";
import { readPage } from "../files/page.ts";
import { defineTool, nonEmpty, type ToolOutput } from "../tool.ts";

const lineCount = z.optional(z.int().check(z.nonnegative()));

export const readTool = defineTool({
  name: "read",
  description: "Read a file, with line numbers. offset is the first line, limit the number of lines.",
  parameters: z.object({ path: nonEmpty, offset: lineCount, limit: lineCount }),
  prepare(args, locator) {
    const path = locator.resolve(args.path);
    const shown = locator.show(path);
    return {
      access: { kind: "read", path },
      async run({ signal, outputLimit, scrub }): Promise<ToolOutput> {
        const info = statFile(path, shown);
        if (!info) throw new MissingPath(shown);
        const file = attempt(`read ${shown}`, () => Deno.openSync(path));
        try {
          const page = { shown, size: info.size, offset: args.offset || 1, limit: args.limit || Infinity, outputLimit };
          return { text: await readPage(file, page, scrub, signal) };
        } finally {
          file.close();
        }
      },
    };
  },
});
