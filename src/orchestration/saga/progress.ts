import * as z from "zod/mini";
import type { SessionFacts } from "../../store/documents.ts";

const chapter = z.object({
  title: z.string(),
  /** The open box in SAGA.md that it stands for. */
  box: z.optional(z.string()),
  /** What the model is told. The part of it that is `typed` may mention files. */
  prompt: z.string(),
  typed: z.string(),
  check: z.object({ directory: z.string(), command: z.string(), detected: z.boolean() }),
  /** How many changes the turn had on record before it. */
  mark: z.int(),
  /** The commit that it started from. */
  head: z.string(),
  isBegun: z.boolean(),
});

const progress = z.object({
  turn: z.string(),
  /** The request without `/saga`, and what was piped in after it. */
  words: z.string(),
  input: z.string(),
  /** Not yet in the log. */
  cost: z.number(),
  elapsedMs: z.number(),
  /** Files that a run of the check was the first to touch. */
  byProducts: z.array(z.string()),
  chapter: z.optional(chapter),
});

export type Chapter = z.infer<typeof chapter>;
/** How far a wake has come, so that it can go on after a limit, also in another process. */
export type Progress = z.infer<typeof progress>;

const NAME = "saga";

export function progressOf(facts: SessionFacts, session: string, turn: string): Progress | undefined {
  const kept = progress.safeParse(facts.get(session, NAME)).data;
  return kept?.turn === turn ? kept : undefined;
}

export function keepProgress(facts: SessionFacts, session: string, value: Progress): void {
  facts.set(session, NAME, value);
}
