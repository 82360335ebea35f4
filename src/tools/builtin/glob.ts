import * as z from "zod/mini";
import type { Environment } from "../../platform/environment.ts";
import { splitPattern } from "../files/file_pattern.ts";
import { defineTool, nonEmpty, type Tool, type ToolOutput } from "../tool.ts";

export function globTool(env: Environment): Tool {
  return defineTool({
    name: "glob",
    description: "Find files by a pattern such as **/*.py.",
    parameters: z.object({ pattern: nonEmpty }),
    prepare({ pattern }, resolver) {
      const files = splitPattern(pattern);
      const path = resolver.resolve(files.base);
      return {
        access: { kind: "read", path },
        async run({ signal, outputLimit }): Promise<ToolOutput> {
          const { globFiles } = await import("../files/search.ts");
          const search = { resolver, hides: resolver.hiddenFrom("glob"), env, signal, outputLimit };
          return {
            text: await globFiles(path, files, search),
          };
        },
      };
    },
  });
}
