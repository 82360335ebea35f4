import * as z from "zod/mini";
import { RULE_SCOPES } from "./choices.ts";

const text = z.string();

/** Content that a front end sends along with a prompt: text, or an image in base64. */
const promptAttachment = z.union([z.object({ source: text, text }), z.object({ source: text, image: text })]);
export type PromptAttachment = z.infer<typeof promptAttachment>;

/** The commands that a front end can send to a session. */
export const sessionCommand = z.discriminatedUnion("type", [
  // A slash command in `prompt` is run as a command. `input` is appended as data, so `@` in it is not a mention.
  z.object({
    type: z.literal("turn.start"),
    data: z.object({ prompt: text, input: z.optional(text), enclosed: z.optional(z.array(promptAttachment)) }),
  }),
  z.object({ type: z.literal("turn.steer"), data: z.object({ prompt: text }) }),
  // `limit` names a budget that ran out. With it, the turn is reported as stopped rather than interrupted.
  z.object({ type: z.literal("turn.cancel"), data: z.prefault(z.object({ limit: z.optional(text) }), {}) }),
  // Connects to the model and emits a status. With `warm`, a local server also caches the prompt so far.
  z.object({ type: z.literal("session.prepare"), data: z.prefault(z.object({ warm: z.optional(z.boolean()) }), {}) }),
  z.object({ type: z.literal("check.skip"), data: z.prefault(z.object({}), {}) }),
  // `id` is echoed in `command.finished`.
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
