import * as z from "zod/mini";
import { GRANTS } from "./choices.ts";

const option = z.object({
  label: z.string(),
  command: z.string(),
  current: z.boolean(),
  detail: z.optional(z.string()),
});

/** What a command answers or an approval shows: data that each front end draws in its own way. */
export const view = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("text"), text: z.string() }),
  z.object({ kind: z.literal("table"), columns: z.array(z.string()), rows: z.array(z.array(z.string())) }),
  z.object({ kind: z.literal("diff"), patch: z.string() }),
  // Picking an option runs its slash command.
  z.object({ kind: z.literal("picker"), title: z.string(), options: z.array(option) }),
]);

export type View = z.infer<typeof view>;

/** What a command asks of a front end beyond showing its view. One that cannot do it shows just the view. */
export const effect = z.discriminatedUnion("kind", [
  // With no id, a new session.
  z.object({ kind: z.literal("open"), session: z.optional(z.string()) }),
  z.object({ kind: z.literal("exit") }),
  z.object({ kind: z.literal("copy"), text: z.string() }),
  z.object({ kind: z.literal("mouse") }),
  // The conversation is another one now. `draft` is the prompt that was taken back.
  z.object({ kind: z.literal("reload"), draft: z.optional(z.string()) }),
  // A program is to get the terminal, and the environment `without` these names. `after` is the slash command to run
  // then, with the exit code as its last word.
  z.object({
    kind: z.literal("lend"),
    argv: z.array(z.string()),
    cwd: z.string(),
    without: z.array(z.string()),
    after: z.string(),
  }),
  // The pages are to be served, and a pairing code armed. The front end makes the code, since events are for all to read.
  z.object({
    kind: z.literal("pair"),
    grant: z.enum(GRANTS),
    session: z.nullable(z.string()),
    page: z.enum(["/", "/dash"]),
    host: z.optional(z.string()),
    port: z.optional(z.int()),
  }),
]);

export type Effect = z.infer<typeof effect>;
export type ForegroundRequest = Extract<Effect, { kind: "lend" }>;
export type PairingRequest = Extract<Effect, { kind: "pair" }>;
