import * as z from "zod/mini";
import { scrubberForFile } from "../../safety/scrubber.ts";
import { firstMask } from "../../safety/secrets/masks.ts";
import { plural } from "../../util/text.ts";
import { editMaskedText } from "../edits/edit_text.ts";
import { refusePlaceholder } from "../edits/placeholder.ts";
import { MissingPathError, statFile, tryFile } from "../files/file_info.ts";
import { usualEnding, withEnding } from "../files/line_endings.ts";
import { readPage } from "../files/read_page.ts";
import { type EditOptions, rewriteFile } from "../files/rewrite_file.ts";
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
          // The version is taken first, so that a save during the read makes it stale.
          const version = seen?.versionOf(path);
          if (!info) {
            seen?.markSeen(path);
            throw new MissingPathError(shown);
          }
          const file = tryFile(`read ${shown}`, () => Deno.openSync(path));
          try {
            const page = {
              shown,
              size: info.size,
              offset: args.offset || 1,
              limit: args.limit || Infinity,
              outputLimit,
            };
            const { text, next } = await readPage(file, page, scrubberForFile(scrub, path), signal);
            seen?.markSeen(path, page.offset, next, version);
            return { text };
          } finally {
            file.close();
          }
        },
      };
    },
  });
}

export function writeTool(options: EditOptions): Tool {
  return defineTool({
    name: "write",
    description: "Create a file, or replace all of its content.",
    parameters: z.object({
      path: nonEmpty.check(z.refine((path) => !path.endsWith("/"), "names a folder, not a file")),
      content: z.string(),
    }),
    prepare({ path, content }, resolver) {
      const real = resolver.resolve(path);
      const shown = resolver.show(real);
      const lines = plural(content ? content.replace(/\n$/, "").split("\n").length : 0, "line");
      return rewriteFile(real, shown, options, (old) => {
        const text = withEnding(content, usualEnding(old ?? ""));
        if (text !== old) options.seen?.refuseStale(real);
        if (options.tolerant) refusePlaceholder(old ?? "", content);
        const report = `${old === undefined ? "Created" : "Replaced"} ${shown} (${lines}).`;
        return { text, report };
      }, () => options.seen?.markSeen(real));
    },
  });
}

export function editTool(options: EditOptions): Tool {
  return defineTool({
    name: "edit",
    description:
      "Replace the text old by new in a file. old must match exactly, in one place unless replace_all is set.",
    parameters: z.object({ path: nonEmpty, old: nonEmpty, new: z.string(), replace_all: z.optional(z.boolean()) }),
    prepare(args, resolver) {
      const path = resolver.resolve(args.path);
      const shown = resolver.show(path);
      return rewriteFile(path, shown, options, (text, scrub) => {
        // The user typed this secret, so the edit may remove it.
        const old = options.fillIn?.(args.old) ?? args.old;
        const edit = firstMask(old) ? args : { ...args, old };
        if (text !== undefined) return editMaskedText(text, edit, shown, options.tolerant, scrub);
        throw new MissingPathError(shown, "create it with write");
      });
    },
  });
}
