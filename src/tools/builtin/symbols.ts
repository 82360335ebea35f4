import * as z from "zod/mini";
import type { Environment } from "../../platform/environment.ts";
import { statIfExists } from "../../platform/files.ts";
import { KolkError } from "../../protocol/errors.ts";
import { formatSize } from "../../util/text.ts";
import { attempt, MissingPath } from "../files/inspect.ts";
import { defineTool, type Tool, type ToolOutput } from "../tool.ts";

const LARGEST_FILE = 2_000_000;

export function symbolsTool(env: Environment): Tool {
  return defineTool({
    name: "symbols",
    description: "Outline the file at path, or show the definition and references of a name such as Cart.total.",
    parameters: z.object({ path: z.optional(z.string()), name: z.optional(z.string()) }),
    prepare({ path: given, name }, resolver) {
      const real = resolver.resolve(given || ".");
      const path = resolver.show(real);
      return {
        access: { kind: "read", path: real },
        async run({ signal, outputLimit, scrub }): Promise<ToolOutput> {
          const info = attempt(`open ${path}`, () => statIfExists(real));
          if (!info) throw new MissingPath(path);
          const [{ reportOutline, reportSymbol }, { plainText }, { ProjectFiles }] = await Promise.all([
            import("../symbols/report.ts"),
            import("../files/candidates.ts"),
            import("../files/project_files.ts"),
          ]);
          const text = plainText(real, LARGEST_FILE);
          if (text === undefined && !info.isDirectory) {
            throw new KolkError(`${path} is not a text file of at most ${formatSize(LARGEST_FILE)}. Use read or grep.`);
          }
          const file = text === undefined ? undefined : { path, real, text: scrub(text, real) };
          if (name?.trim()) {
            const files = new ProjectFiles(resolver, env, scrub, "symbols");
            return { text: await reportSymbol(files, name.trim(), file ?? real, outputLimit, signal) };
          }
          if (!file) throw new KolkError("Give the path of a file for its outline, or a name to look up.");
          return { text: await reportOutline(file, outputLimit) };
        },
      };
    },
  });
}
