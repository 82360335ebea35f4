import * as z from "zod/mini";
import type { SessionFacts } from "../../store/session_facts.ts";
import type { Store } from "../../store/store.ts";

const blob = z.optional(z.object({ mode: z.string(), id: z.string() }));

const pendingCommit = z.object({
  parent: z.string(),
  /** The tree that passed the check. */
  tree: z.string(),
  /** For files with changes that the user has staged: those changes on top of the chapter's. */
  restaged: z.array(z.object({ path: z.string(), from: blob, to: blob })),
});

const chapter = z.object({
  title: z.string(),
  /** The unchecked item in SAGA.md that this chapter implements. */
  box: z.optional(z.string()),
  /** The model's prompt. Only its `typed` part may mention files. */
  prompt: z.string(),
  typed: z.string(),
  check: z.object({ directory: z.string(), command: z.string(), detected: z.boolean() }),
  /** The number of changes that the turn had recorded before the chapter. */
  mark: z.int(),
  /** The commit that the chapter started from. */
  head: z.string(),
  isBegun: z.boolean(),
  /** Its position in the log, which shows after a crash whether it was logged. */
  number: z.optional(z.int()),
  /** This is saved before `git commit` starts, so that the next wake can recover from a crash. */
  commit: z.optional(pendingCommit),
});

const progress = z.object({
  turn: z.string(),
  /** The request without `/saga`, and the piped input. */
  words: z.string(),
  input: z.string(),
  /** The cost that is not yet in the log. */
  cost: z.number(),
  elapsedMs: z.number(),
  /** The files that the check created or was the first to change. */
  byProducts: z.array(z.string()),
  chapter: z.optional(chapter),
});

const open = z.object({ turn: z.string(), cost: z.number(), chapter });

export type PendingCommit = z.infer<typeof pendingCommit>;
export type Chapter = z.infer<typeof chapter>;
/** A wake's progress, saved so that it can resume after a limit, even in another process. */
export type WakeProgress = z.infer<typeof progress>;

/** A chapter that has started but is not in the log. It is saved from the start, so that it survives a crash. */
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

/** Skips chapters whose turn has been undone. */
export function openChapters({ facts, checkpoints }: Store, project: string): OpenChapter[] {
  return facts.inProject(project, OPEN).flatMap(({ session, value }) => {
    const kept = open.safeParse(value).data;
    return kept && checkpoints.active(session).some(({ turn }) => turn === kept.turn) ? { ...kept, session } : [];
  });
}

export function saveOpenChapter(facts: SessionFacts, session: string, value: z.infer<typeof open> | undefined): void {
  facts.set(session, OPEN, value);
}
