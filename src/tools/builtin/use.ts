import * as z from "zod/mini";
import { KolkError } from "../../protocol/errors.ts";
import { defineTool, type Tool, type ToolOutput } from "../tool.ts";
import { signature, type Toolbox } from "../toolbox.ts";

/** Searches and describes. A call with `name` and `args` never gets here: repair turns it into the call that it names. */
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
      run: (): ToolOutput => ({ text: name ? describe(toolbox, name) : search(toolbox, query) }),
    }),
  });
}

function describe(toolbox: Toolbox, name: string): string {
  const spec = toolbox.find(name)?.spec();
  if (!spec) throw new KolkError(`There is no tool ${name}. The tools are: ${toolbox.names.join(", ")}.`);
  return `${name}: ${spec.description}\nargs: ${JSON.stringify(spec.parameters)}`;
}

function search(toolbox: Toolbox, query: string): string {
  const words = query.toLowerCase().match(/[\p{L}\p{N}]{3,}/gu) ?? [];
  const ranked = toolbox.rare
    .map((tool) => tool.spec())
    .map((spec) => `${signature(spec)}: ${spec.description}`)
    .map((line) => ({ line, hits: words.filter((word) => line.toLowerCase().includes(word)).length }))
    .sort((a, b) => b.hits - a.hits);
  const matching = ranked.filter(({ hits }) => hits > 0);
  return (matching.length ? matching : ranked).map(({ line }) => line).join("\n");
}
