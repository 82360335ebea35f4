import * as z from "zod/mini";
import { statIfExists } from "../../platform/files.ts";
import { join } from "../../platform/paths.ts";
import { KolkError } from "../../protocol/errors.ts";
import { attempt, MissingPath } from "../files/inspect.ts";
import { LineBudget } from "../output.ts";
import { defineTool, type ToolOutput } from "../tool.ts";

export const listTool = defineTool({
  name: "list",
  description: "List a folder.",
  parameters: z.object({ path: z.optional(z.string()) }),
  prepare(args, resolver) {
    const path = resolver.resolve(args.path || ".");
    const shown = resolver.show(path);
    return {
      access: { kind: "read", path },
      run({ outputLimit }): ToolOutput {
        const entries = attempt(`list ${shown}`, () => {
          const info = statIfExists(path);
          if (!info) throw new MissingPath(shown);
          if (!info.isDirectory) throw new KolkError(`${shown} is a file. Use read.`);
          return [...Deno.readDirSync(path)];
        });
        const hides = resolver.hiddenFrom("list");
        const names = entries
          .filter(({ name }) => name !== ".git" && !hides(join(path, name)))
          .map(({ name, isDirectory }) => isDirectory ? `${name}/` : name)
          .sort();
        const listing = new LineBudget(outputLimit);
        names.every((name) => listing.add(name));
        return {
          text: listing.render(`${names.length} entries in all. Use glob to find the rest.`) || `${shown} is empty.`,
        };
      },
    };
  },
});
