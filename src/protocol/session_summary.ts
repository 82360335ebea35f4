import * as z from "zod/mini";
import { usage } from "./events.ts";

const text = z.string();

/** A session as it appears in listings. Times are ISO 8601. */
export const sessionSummary = z.object({
  id: text,
  title: text,
  project: text,
  cwd: text,
  created_at: text,
  updated_at: text,
  /** A session that is not closed is live: some process has it open. */
  state: z.enum(["closed", "idle", "running", "waiting"]),
  /** The pending question, on one line. */
  waiting_on: z.optional(text),
  model: z.optional(text),
  usage,
  /** The other live sessions in the same checkout. */
  shares_with: z.array(text),
  /** Set for a live session in a repository. `changed` counts the files that differ from the last commit. */
  git: z.optional(z.object({ branch: text, changed: z.int() })),
});

export type SessionSummary = z.infer<typeof sessionSummary>;

/** A message without the context that kolk attached for the model. */
export const storedMessage = z.object({
  id: z.int(),
  turn: text,
  created_at: text,
  role: z.enum(["user", "assistant", "tool"]),
  content: text,
  /** Set on assistant messages, except those that kolk wrote itself. */
  model: z.optional(text),
  calls: z.optional(z.array(z.object({ id: text, name: text, args: z.record(text, z.unknown()) }))),
  /** On a tool message, the id of the call that it answers. */
  call: z.optional(text),
  name: z.optional(text),
  ok: z.optional(z.boolean()),
});

export type StoredMessage = z.infer<typeof storedMessage>;
