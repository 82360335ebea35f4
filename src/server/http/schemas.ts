import * as z from "zod/mini";
import { GRANTS } from "../../protocol/choices.ts";
import { outcome } from "../../protocol/events.ts";

const text = z.string();
const words = z.string().check(z.regex(/\S/, "empty"));

export const problem = z.object({ error: text });
export const health = z.object({ status: z.literal("ok") });
export const accepted = z.object({ accepted: z.literal(true) });
export const newSession = z.object({ title: z.optional(text) });

const sessionId = z.optional(z.nullable(text));
/** Other common spellings are accepted too, because ignoring one would silently start a new session. */
export const chatRequest = z.object({ session: sessionId, sessionId, session_id: sessionId, message: words });
export const chatResult = z.extend(outcome, { session: text });

/** A stream ends with one `done` or one `error`. */
export const chatEvent = z.discriminatedUnion("type", [
  z.object({ type: z.literal("thinking"), session: text, text }),
  z.object({ type: z.literal("chunk"), text }),
  z.object({
    type: z.literal("tool"),
    id: text,
    name: text,
    status: z.enum(["requested", "ok", "failed", "refused", "cancelled"]),
    args: z.optional(z.record(text, z.unknown())),
    summary: z.optional(text),
    output: z.optional(text),
  }),
  z.object({ type: z.literal("clear_streaming"), reason: text }),
  z.object({ type: z.literal("warning"), message: text }),
  z.extend(chatResult, { type: z.literal("done") }),
  z.extend(chatResult, { type: z.literal("error"), message: text }),
]);

export type ChatEvent = z.infer<typeof chatEvent>;

export const eventsQuery = z.object({
  after: z.optional(z.string().check(z.regex(/^\d{1,15}$/, "not an event's seq"))),
  format: z.optional(z.enum(["sse", "ndjson"])),
  follow: z.optional(z.enum(["true", "false"])),
});

export const historyQuery = z.object({ page: z.optional(z.string().check(z.regex(/^[1-9]\d{0,8}$/, "not a page"))) });

export const frameQuery = z.object({
  of: z.string().check(z.regex(/^(?:list|sessions\/\w+\/transcript)$/, "not a streamed page")),
  step: z.optional(z.literal("show")),
});

export const dashQuery = z.object({ days: z.optional(text) });

export const pairingRequest = z.object({ grant: z.optional(z.enum(GRANTS)), session: z.optional(text) });
export const pairingCode = z.object({ code: text, expires_at: text });

export const pairRequest = z.object({
  code: z.string().check(z.regex(/^\s*\d{3}[ -]?\d{3}\s*$/, "not six digits")),
  name: z.optional(text),
  next: z.optional(text),
});
export const paired = z.object({ token: text, id: text, grant: z.enum(GRANTS), session: z.nullable(text) });
