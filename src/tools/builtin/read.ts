import * as z from "zod/mini";
import { scrubberOfFile } from "../../safety/scrubber.ts";
import { attempt, MissingPath, statFile } from "../files/inspect.ts";
import { readPage } from "../files/page.ts";
import type { SeenFiles } from "../files/seen_files.ts";
import { defineTool, nonEmpty, type Tool, type ToolOutput } from "../tool.ts";

const lineCount = z.optional(z.int().check(z.nonnegative()));

export function readTool(seen?: SeenFiles): Tool {
  return defineTool({
    name: "read",
    description: "Read a file, with line numbers. offset is the first line, limit the number of lines.",
    parameters: z.object({ path: nonEmpty, offset: lineCount, limit: lineCount }),
    prepare(args, resolver) {
      const path = resolver.resolve(args.path);
      const shown = resolver.show(path);
      return {
        access: { kind: "read", path },
        async run({ signal, outputLimit, scrub }): Promise<ToolOutput> {
          const info = statFile(path, shown);
          // Taken first, so that a save during the read makes it stale.
          const version = seen?.versionOf(path);
          if (!info) {
            seen?.saw(path);
            throw new MissingPath(shown);
          }
          const file = attempt(`read ${shown}`, () => Deno.openSync(path));
          try {
            const page = {
              shown,
              size: info.size,
              offset: args.offset || 1,
              limit: args.limit || Infinity,
              outputLimit,
            };
            const { text, next } = await readPage(file, page, scrubberOfFile(scrub, path), signal);
            seen?.saw(path, page.offset, next, version);
            return { text };
          } finally {
            file.close();
          }
        },
      };
    },
  });
}
