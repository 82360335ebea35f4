import * as z from "zod/mini";
import { usage } from "./events.ts";

const text = z.string();

/** A session as it looks from outside. Times are ISO 8601. */
export const sessionSummary = z.object({
  id: text,
  title: text,
  project: text,
  cwd: text,
  created_at: text,
  updated_at: text,
  /** All but a closed one are live: some process has them open. */
  state: z.enum(["closed", "idle", "running", "waiting"]),
  /** What a waiting one asks, in one line. */
  waiting_on: z.optional(text),
  model: z.optional(text),
  usage,
  /** Of a live one: the other live ones in the same checkout. */
  shares_with: z.array(text),
  /** Of a live one in a repository. `changed` counts the files that differ from the last commit. */
  git: z.optional(z.object({ branch: text, changed: z.int() })),
});

export type SessionSummary = z.infer<typeof sessionSummary>;

/** A message of a conversation, without what kolk attached to it for the model. */
export const storedMessage = z.object({
  id: z.int(),
  turn: text,
  created_at: text,
  role: z.enum(["user", "assistant", "tool"]),
  content: text,
  /** Of an assistant's. One with no `model` is a note of kolk's own. */
  model: z.optional(text),
  calls: z.optional(z.array(z.object({ id: text, name: text, args: z.record(text, z.unknown()) }))),
  /** Of a tool's: the id of the call that it answers. */
  call: z.optional(text),
  name: z.optional(text),
  ok: z.optional(z.boolean()),
});

export type StoredMessage = z.infer<typeof storedMessage>;
