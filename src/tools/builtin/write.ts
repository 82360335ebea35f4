import * as z from "zod/mini";
import { plural } from "../../util/text.ts";
import { refusePlaceholder } from "../edits/placeholder.ts";
import { usualEnding, withEnding } from "../files/line_endings.ts";
import { type EditAids, rewriteFile } from "../files/text_file.ts";
import { defineTool, nonEmpty, type Tool } from "../tool.ts";

export function writeTool(aids: EditAids): Tool {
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
      return rewriteFile(real, shown, aids, (old) => {
        const text = withEnding(content, usualEnding(old ?? ""));
        if (text !== old) aids.seen?.refuseStale(real);
        if (aids.tolerant) refusePlaceholder(old ?? "", content);
        const report = `${old === undefined ? "Created" : "Replaced"} ${shown} (${lines}).`;
        return { text, report };
      }, () => aids.seen?.saw(real));
    },
  });
}
