import * as z from "zod/mini";
import { firstMask } from "../../safety/secrets/masks.ts";
import { editAmongSecrets } from "../edits/edit_text.ts";
import { MissingPath } from "../files/inspect.ts";
import { type EditAids, rewriteFile } from "../files/text_file.ts";
import { defineTool, nonEmpty, type Tool } from "../tool.ts";

export function editTool(aids: EditAids): Tool {
  return defineTool({
    name: "edit",
    description:
      "Replace the text old by new in a file. old must match exactly, in one place unless replace_all is set.",
    parameters: z.object({ path: nonEmpty, old: nonEmpty, new: z.string(), replace_all: z.optional(z.boolean()) }),
    prepare(args, resolver) {
      const path = resolver.resolve(args.path);
      const shown = resolver.show(path);
      return rewriteFile(path, shown, aids, (text, scrub) => {
        // The user has named such a value, so the edit may drop it.
        const old = aids.fillIn?.(args.old) ?? args.old;
        const edit = firstMask(old) ? args : { ...args, old };
        if (text !== undefined) return editAmongSecrets(text, edit, shown, aids.tolerant, scrub);
        throw new MissingPath(shown, "create it with write");
      });
    },
  });
}
