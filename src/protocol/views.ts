import * as z from "zod/mini";
import { GRANTS } from "./choices.ts";

const option = z.object({
  label: z.string(),
  command: z.string(),
  current: z.boolean(),
  detail: z.optional(z.string()),
});

/** The content of a command result or an approval, which each front end renders in its own way. */
export const view = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("text"), text: z.string() }),
  z.object({ kind: z.literal("table"), columns: z.array(z.string()), rows: z.array(z.array(z.string())) }),
  z.object({ kind: z.literal("diff"), patch: z.string() }),
  z.object({ kind: z.literal("picker"), title: z.string(), options: z.array(option) }),
]);

export type View = z.infer<typeof view>;

/** An action that a command requests of the front end. A front end that cannot perform it only shows the view. */
export const effect = z.discriminatedUnion("kind", [
  // Without `session`, a new session is opened.
  z.object({ kind: z.literal("open"), session: z.optional(z.string()) }),
  z.object({ kind: z.literal("exit") }),
  z.object({ kind: z.literal("copy"), text: z.string() }),
  z.object({ kind: z.literal("mouse") }),
  z.object({ kind: z.literal("vim") }),
  // The conversation has been replaced. `draft` is the prompt of the undone turn.
  z.object({ kind: z.literal("reload"), draft: z.optional(z.string()) }),
  // Runs `argv` in the foreground, with the variables in `without` removed from its environment. The slash command
  // `after` then runs, with the exit code as its last argument.
  z.object({
    kind: z.literal("lend"),
    argv: z.array(z.string()),
    cwd: z.string(),
    without: z.array(z.string()),
    after: z.string(),
  }),
  // Starts the web server and pairing. The front end creates the code, because every client can read events.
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
