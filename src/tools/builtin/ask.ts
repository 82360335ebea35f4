import * as z from "zod/mini";
import { defineTool, nonEmpty, type ToolOutput } from "../tool.ts";

export const askTool = defineTool({
  name: "ask",
  description: "Ask the user to make a decision that is theirs. Put the option you recommend first.",
  details: "Use it when the choice matters and the code does not settle it, not to confirm an ordinary step.",
  parameters: z.object({ question: nonEmpty, options: z.array(nonEmpty).check(z.minLength(1), z.maxLength(9)) }),
  prepare: ({ question, options }) => ({
    access: { kind: "none" },
    async run({ user, signal }): Promise<ToolOutput> {
      if (!user) {
        return { text: "This run is non-interactive. Decide yourself, and say in your answer what you assumed." };
      }
      const answer = await user.choose(question, options, signal, true);
      return { text: answer ?? "The user dismissed the question without choosing. Do not assume any option." };
    },
  }),
});
