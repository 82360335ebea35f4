import * as z from "zod/mini";

const option = z.object({ label: z.string(), command: z.string(), current: z.boolean() });

/** What a command answers or an approval shows: data that each front end draws in its own way. */
export const view = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("text"), text: z.string() }),
  z.object({ kind: z.literal("table"), columns: z.array(z.string()), rows: z.array(z.array(z.string())) }),
  z.object({ kind: z.literal("diff"), patch: z.string() }),
  // Picking an option runs its slash command.
  z.object({ kind: z.literal("picker"), title: z.string(), options: z.array(option) }),
]);

export type View = z.infer<typeof view>;
