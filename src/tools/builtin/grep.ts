import * as z from "zod/mini";
import type { Environment } from "../../platform/environment.ts";
import { statIfExists } from "../../platform/files.ts";
import { splitPattern } from "../files/file_pattern.ts";
import { attempt, MissingPath } from "../files/inspect.ts";
import { defineTool, nonEmpty, type Tool, type ToolOutput } from "../tool.ts";

export function grepTool(env: Environment): Tool {
  return defineTool({
    name: "grep",
    description: "Search the text of files with a regular expression.",
    parameters: z.object({ pattern: nonEmpty, path: z.optional(z.string()) }),
    prepare(args, resolver) {
      const files = args.path?.includes("*") ? splitPattern(args.path) : undefined;
      const path = resolver.resolve(files?.base ?? (args.path || "."));
      const shown = resolver.show(path);
      return {
        access: { kind: "read", path },
        async run({ signal, outputLimit, scrub }): Promise<ToolOutput> {
          const info = attempt(`search ${shown}`, () => statIfExists(path));
          if (!info) throw new MissingPath(shown);
          const { grepFiles } = await import("../files/grep.ts");
          const search = { resolver, hides: resolver.hiddenFrom("grep"), env, signal, outputLimit, scrub };
          const below = info.isDirectory ? files ?? splitPattern("**") : undefined;
          return { text: await grepFiles(path, below, args.pattern, search) };
        },
      };
    },
  });
}
