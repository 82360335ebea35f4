import * as z from "zod/mini";
import { RULE_SCOPES } from "./choices.ts";

const text = z.string();

/** What a front end holds itself and hands over with a prompt: a text, or an image in base64. */
const promptAttachment = z.union([z.object({ source: text, text }), z.object({ source: text, image: text })]);
export type PromptAttachment = z.infer<typeof promptAttachment>;

/** What a front end can send to a session. */
export const sessionCommand = z.discriminatedUnion("type", [
  // A prompt that is a slash command runs as one. `input` is data to go after it, in which `@` mentions nothing.
  z.object({
    type: z.literal("turn.start"),
    data: z.object({ prompt: text, input: z.optional(text), enclosed: z.optional(z.array(promptAttachment)) }),
  }),
  z.object({ type: z.literal("turn.steer"), data: z.object({ prompt: text }) }),
  // With a `limit`, which names what ran out, the turn counts as stopped and not as interrupted.
  z.object({ type: z.literal("turn.cancel"), data: z.prefault(z.object({ limit: z.optional(text) }), {}) }),
  // Looks for the model, and answers with a status. With `warm`, a local server also reads the prompt so far.
  z.object({ type: z.literal("session.prepare"), data: z.prefault(z.object({ warm: z.optional(z.boolean()) }), {}) }),
  z.object({ type: z.literal("check.skip"), data: z.prefault(z.object({}), {}) }),
  // `id` comes back in `command.finished`.
  z.object({ type: z.literal("command.run"), data: z.object({ line: text, id: z.optional(text) }) }),
  z.object({
    type: z.literal("permission.resolve"),
    data: z.object({
      id: text,
      decision: z.enum(["allow", "deny"]),
      reason: z.optional(text),
      keep: z.optional(z.enum(RULE_SCOPES)),
      preset: z.optional(z.boolean()),
    }),
  }),
  z.object({ type: z.literal("question.answer"), data: z.object({ id: text, answer: z.nullable(text) }) }),
]);

export type SessionCommand = z.infer<typeof sessionCommand>;
