import * as z from "zod/mini";
import { scrubberForFile } from "../../safety/scrubber.ts";
import { firstMask } from "../../safety/secrets/masks.ts";
import { plural } from "../../util/text.ts";
import type { editMaskedText } from "../edits/edit_text.ts";
import { refusePlaceholder } from "../edits/placeholder.ts";
import { MissingPathError, statFile } from "../files/file_info.ts";
import { usualEnding, withEnding } from "../files/line_endings.ts";
import { isNotebook, readFile } from "../files/read_file.ts";
import { type EditOptions, type Rewrite, rewriteFile } from "../files/rewrite_file.ts";
import type { SeenFiles } from "../files/seen_files.ts";
import { defineTool, nonEmpty, type PreparedCall, type Tool, type ToolOutput } from "../tool.ts";

const lineCount = z.optional(z.int().check(z.nonnegative()));

export function readTool(seen?: SeenFiles): Tool {
  return defineTool({
    name: "read",
    description: "Read a file, with line numbers. offset is the first line, limit the number of lines.",
    details: "It also shows images. A Jupyter notebook is shown by cell, and offset and limit then count cells.",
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
          const page = { shown, size: info.size, offset: args.offset || 1, limit: args.limit || Infinity, outputLimit };
          const { next, ...output } = await readFile(path, page, scrubberForFile(scrub, path), signal);
          seen?.markSeen(path, page.offset, next, version);
          return output;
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
    details:
      "Copy old from the file without line numbers, and keep it short. Several edits in one reply are applied in " +
      "order. In a notebook, old is text within one cell. The result reports any syntax or type errors that kolk finds.",
    parameters: z.object({ path: nonEmpty, old: nonEmpty, new: z.string(), replace_all: z.optional(z.boolean()) }),
    prepare(args, resolver) {
      const path = resolver.resolve(args.path);
      const shown = resolver.show(path);
      const rewriteWith = (apply: typeof editMaskedText): Rewrite => (text, scrub) => {
        // The user typed this secret, so the edit may remove it.
        const old = options.fillIn?.(args.old) ?? args.old;
        const edit = firstMask(old) ? args : { ...args, old };
        if (text !== undefined) return apply(text, edit, shown, options.tolerant, scrub);
        throw new MissingPathError(shown, "create it with write");
      };
      return rewriteLazily(path, shown, options, async () =>
        rewriteWith(
          isNotebook(path)
            ? (await import("../notebooks/edit_cells.ts")).editNotebook
            : (await import("../edits/edit_text.ts")).editMaskedText,
        ));
    },
  });
}

export function notebookTool(options: EditOptions): Tool {
  return defineTool({
    name: "notebook",
    description:
      "Replace, insert or delete a cell of a Jupyter notebook. Cells count from 1, and an inserted one gets this number.",
    parameters: z.object({
      path: nonEmpty,
      action: z.enum(["replace", "insert", "delete"]),
      cell: z.int().check(z.positive()),
      source: z.optional(z.string()),
      type: z.optional(z.enum(["code", "markdown"])),
    }),
    prepare(args, resolver) {
      const path = resolver.resolve(args.path);
      const shown = resolver.show(path);
      return rewriteLazily(path, shown, options, async () => {
        const { changeCell } = await import("../notebooks/edit_cells.ts");
        return (text) => {
          if (text === undefined) throw new MissingPathError(shown, "create it with write");
          // The numbers may no longer mean the cells that the model saw.
          options.seen?.refuseStale(path);
          return changeCell(text, args, shown, options.tolerant);
        };
      });
    },
  });
}

/** Like `rewriteFile`, for a rewrite whose code is not loaded at launch. */
function rewriteLazily(path: string, shown: string, options: EditOptions, load: () => Promise<Rewrite>): PreparedCall {
  let call: Promise<PreparedCall> | undefined;
  const prepared = (): Promise<PreparedCall> =>
    call ??= load().then((rewrite) => rewriteFile(path, shown, options, rewrite));
  return {
    access: { kind: "write", path },
    preview: async () => await (await prepared()).preview!(),
    run: async (context) => await (await prepared()).run(context),
  };
}
