import * as z from "zod/mini";
import { KolkError } from "../../protocol/errors.ts";
import { plural } from "../../protocol/text.ts";
import { findAll, replaceSpans } from "../files/replace.ts";
import { rewriteFile } from "../files/text_file.ts";
import { defineTool, nonEmpty } from "../tool.ts";

const LINES_NAMED = 10;

export const editTool = defineTool({
  name: "edit",
  description: "Replace the text old by new in a file. old must match exactly, in one place unless replace_all is set.",
  parameters: z.object({ path: nonEmpty, old: nonEmpty, new: z.string(), replace_all: z.optional(z.boolean()) }),
  prepare(args, locator) {
    const path = locator.resolve(args.path);
    const shown = locator.show(path);
    return rewriteFile(path, shown, (text) => {
      if (text === undefined) {
        throw new KolkError(`${shown} does not exist. Find the right path with list or glob, or create it with write.`);
      }
      if (args.old === args.new) {
        throw new KolkError("old and new are the same, so nothing changed. Put the changed text in new.");
      }
      const spans = findAll(text, args.old);
      const [first] = spans;
      if (!first) {
        throw new KolkError(
          `old was not found in ${shown}. Read the file and copy the text exactly, without line numbers.`,
        );
      }
      if (spans.length > 1 && !args.replace_all) {
        const lines = [...new Set(spans.slice(0, LINES_NAMED).map(({ line }) => line))].join(", ");
        throw new KolkError(
          `old matches ${spans.length} places in ${shown} (lines ${lines}), so nothing changed. ` +
            "Add the lines around it to make it unique, or set replace_all.",
        );
      }
      const replaced = replaceSpans(text, spans, args.new);
      const where = replaced.count === 1 ? `at line ${first.line}` : `in ${plural(replaced.count, "place")}`;
      return { text: replaced.text, report: `Edited ${shown} ${where}.` };
    });
  },
});
