import * as z from "zod/mini";
import { KolkError } from "../../protocol/errors.ts";
import { LineBudget } from "../../tools/output.ts";
import { defineTool, requireArgument, type RunContext, type Tool, type ToolOutput } from "../../tools/tool.ts";
import { lineOf, type MemoryBank, savedAs } from "./memory_bank.ts";

const optionalText = z.optional(z.string());
const parameters = z.object({
  action: z.enum(["save", "search", "list", "delete"]),
  content: optionalText,
  category: optionalText,
  importance: z.optional(z.number().check(z.gte(0), z.lte(10))),
  query: optionalText,
  id: z.optional(z.int()),
});

/** `turn` returns the id of the running turn, or undefined if that turn is read-only. */
export function memoryTool(bank: MemoryBank, turn: () => string | undefined): Tool {
  function changingTurn(): string {
    const id = turn();
    if (id) return id;
    throw new KolkError("Plan mode is read-only. Add this step to your plan.");
  }

  async function run(args: z.infer<typeof parameters>, { signal, outputLimit }: RunContext): Promise<string> {
    const { action, content, category, importance = 0.5, query, id } = args;
    if (action === "save") {
      // Some models rate importance from 1 to 10.
      const rated = importance > 1 ? importance / 10 : importance;
      const memory = { content: requireArgument(content, "content"), category, importance: rated };
      return savedAs(await bank.save(memory, signal, changingTurn()));
    }
    if (action === "delete") {
      return `Deleted: ${bank.remove(Number(requireArgument(id?.toString(), "id")), changingTurn()).content}`;
    }
    const found = action === "list"
      ? bank.list()
      : await bank.search(requireArgument(query ?? content, "query"), signal);
    const result = new LineBudget(outputLimit);
    found.filter((memory) => !category || memory.category === category.trim().toLowerCase())
      .every((memory) => result.add(lineOf(memory)));
    return result.render("There are more. Use search.") || "No memory was found.";
  }

  return defineTool({
    name: "memory",
    description: "Facts that last across sessions: save (content), search (query), list, or delete (id). " +
      "A fact stays in this project; use category user only for one about the user. importance is 0 to 1.",
    parameters,
    prepare: (args) => ({
      access: { kind: "none" },
      run: async (context): Promise<ToolOutput> => ({ text: await run(args, context) }),
    }),
  });
}
