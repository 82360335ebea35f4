import * as z from "zod/mini";
import { oneLine } from "../../util/text.ts";
import { fitLines } from "../output.ts";
import { defineTool, type Tool, type ToolOutput } from "../tool.ts";
import { signature, type Toolbox } from "../toolbox.ts";

const MAX_FOUND_BYTES = 4000;

/** Searches and describes tools. A call with `name` and `args` never gets here, because repair unwraps it. */
export function useTool(toolbox: Toolbox): Tool {
  return defineTool({
    name: "use",
    description:
      "Reach the other tools. With query: search them. With name: describe one. With name and args: call it.",
    parameters: z.object({
      name: z.optional(z.string()),
      args: z.optional(z.record(z.string(), z.unknown())),
      query: z.optional(z.string()),
    }),
    prepare: ({ name, query = "" }) => ({
      access: { kind: "none" },
      run: ({ outputLimit }): ToolOutput => ({
        text: name ? describe(toolbox, name) : search(toolbox, query, outputLimit),
      }),
    }),
  });
}

function describe(toolbox: Toolbox, name: string): string {
  const spec = toolbox.resolve(name)?.spec();
  if (!spec) throw toolbox.unknownToolError(name);
  return `${spec.name}: ${spec.description}\nargs: ${JSON.stringify(spec.parameters)}`;
}

function search(toolbox: Toolbox, query: string, limit: number): string {
  const words = query.toLowerCase().match(/[\p{L}\p{N}]{3,}/gu) ?? [];
  const count = (text: string): number => words.filter((word) => text.toLowerCase().includes(word)).length;
  const ranked = toolbox.searchable
    .map((tool) => tool.spec())
    .map((spec) => ({ spec, hits: 2 * count(signature(spec)) + count(spec.description) }))
    .sort((a, b) => b.hits - a.hits);
  const matching = ranked.filter(({ hits }) => hits > 0);
  const lines = (matching.length ? matching : ranked).map(({ spec }) =>
    `${signature(spec)}: ${oneLine(spec.description, 300)}`
  );
  return fitLines(lines, Math.min(limit, MAX_FOUND_BYTES), "There are more. Search with other words.");
}
