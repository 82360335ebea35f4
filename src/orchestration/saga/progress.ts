import * as z from "zod/mini";
import type { SessionFacts } from "../../store/documents.ts";
import type { Store } from "../../store/store.ts";

const blob = z.optional(z.object({ mode: z.string(), id: z.string() }));

const pendingCommit = z.object({
  parent: z.string(),
  /** What the check has passed on. */
  tree: z.string(),
  /** For files in which the user has staged work: that work on top of the chapter's. */
  restaged: z.array(z.object({ path: z.string(), from: blob, to: blob })),
});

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
  /** Its place in the log, which shows after a crash whether it has its line. */
  number: z.optional(z.int()),
  /** On record before `git commit` starts, so that the next wake can finish what a crash cut short. */
  commit: z.optional(pendingCommit),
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

const open = z.object({ turn: z.string(), cost: z.number(), chapter });

export type PendingCommit = z.infer<typeof pendingCommit>;
export type Chapter = z.infer<typeof chapter>;
/** How far a wake has come, so that it can go on after a limit, also in another process. */
export type WakeProgress = z.infer<typeof progress>;

/** A chapter that has begun, and is not in the log. It is on record from its start, so that it outlasts a crash. */
export type OpenChapter = z.infer<typeof open> & { session: string };

const NAME = "saga";
const OPEN = "open chapter";

export function progressOf(facts: SessionFacts, session: string, turn: string): WakeProgress | undefined {
  const kept = progress.safeParse(facts.get(session, NAME)).data;
  return kept?.turn === turn ? kept : undefined;
}

export function saveProgress(facts: SessionFacts, session: string, value: WakeProgress): void {
  facts.set(session, NAME, value);
}

/** One whose turn has been undone does not count. */
export function openChapters({ facts, checkpoints }: Store, project: string): OpenChapter[] {
  return facts.inProject(project, OPEN).flatMap(({ session, value }) => {
    const kept = open.safeParse(value).data;
    return kept && checkpoints.standing(session).some(({ turn }) => turn === kept.turn) ? { ...kept, session } : [];
  });
}

export function saveOpenChapter(facts: SessionFacts, session: string, value: z.infer<typeof open> | undefined): void {
  facts.set(session, OPEN, value);
}
