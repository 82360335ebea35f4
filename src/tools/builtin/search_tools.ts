import * as z from "zod/mini";
import type { Environment } from "../../platform/environment.ts";
import { join } from "../../platform/paths.ts";
import { KolkError } from "../../protocol/errors.ts";
import { formatSize } from "../../util/text.ts";
import { statExisting, tryFile } from "../files/file_info.ts";
import { splitPattern } from "../files/file_pattern.ts";
import { fitLines } from "../output.ts";
import { defineTool, nonEmpty, type Tool, type ToolOutput } from "../tool.ts";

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
        if (!statExisting("list", path, shown).isDirectory) throw new KolkError(`${shown} is a file. Use read.`);
        const entries = tryFile(`list ${shown}`, () => [...Deno.readDirSync(path)]);
        const hides = resolver.hiddenFrom("list");
        const names = entries
          .filter(({ name }) => name !== ".git" && !hides(join(path, name)))
          .map(({ name, isDirectory }) => isDirectory ? `${name}/` : name)
          .sort();
        const listing = fitLines(names, outputLimit, `${names.length} entries in all. Use glob to find the rest.`);
        return { text: listing || `${shown} is empty.` };
      },
    };
  },
});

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
          return { text: await globFiles(path, files, search) };
        },
      };
    },
  });
}

export function grepTool(env: Environment): Tool {
  return defineTool({
    name: "grep",
    description: "Search the text of files with a regular expression.",
    details:
      "The syntax is JavaScript's, within one line, and (?i) at the start ignores case. path is a file, a folder or " +
      "a glob such as src/**/*.ts. context is the number of lines to show around each match. For a common word, list " +
      "the files first. Ignored files are skipped.",
    parameters: z.object({
      pattern: nonEmpty,
      path: z.optional(z.string()),
      context: z.optional(z.int().check(z.nonnegative())),
      output_mode: z.optional(z.enum(["content", "files_with_matches", "count"])),
    }),
    prepare(args, resolver) {
      const files = args.path?.includes("*") ? splitPattern(args.path) : undefined;
      const path = resolver.resolve(files?.base ?? (args.path || "."));
      const shown = resolver.show(path);
      return {
        access: { kind: "read", path },
        async run({ signal, outputLimit, scrub }): Promise<ToolOutput> {
          const info = statExisting("search", path, shown);
          const { grepFiles } = await import("../files/grep.ts");
          const search = { resolver, hides: resolver.hiddenFrom("grep"), env, signal, outputLimit, scrub };
          const below = info.isDirectory ? files ?? splitPattern("**") : undefined;
          return { text: await grepFiles(path, below, args, search) };
        },
      };
    },
  });
}

const MAX_OUTLINE_BYTES = 2_000_000;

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
          const info = statExisting("open", real, path);
          const [{ reportOutline, reportSymbol }, { plainText }, { ProjectFiles }] = await Promise.all([
            import("../symbols/report.ts"),
            import("../files/search_candidates.ts"),
            import("../files/project_files.ts"),
          ]);
          const text = plainText(real, MAX_OUTLINE_BYTES);
          if (text === undefined && !info.isDirectory) {
            throw new KolkError(
              `${path} is not a text file of at most ${formatSize(MAX_OUTLINE_BYTES)}. Use read or grep.`,
            );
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
