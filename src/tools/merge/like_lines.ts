import { likeness, shifted } from "./chunks.ts";

const ALIKE = 0.7;
/** The runner-up must be this much less alike. */
const LEAD = 0.1;
const MOST_LINES = 12;

/** Puts a few lines in the place of the only ones that are much like them. */
export function replaceLikeLines(old: readonly string[], code: readonly string[]): string[] | undefined {
  if (!code.length || code.length > MOST_LINES) return undefined;
  const [best, ...others] = old
    .map((line, start) => ({ start, score: line.trim() ? likeness(old.slice(start, start + code.length), code) : 0 }))
    .sort((a, b) => b.score - a.score);
  const rival = others.find(({ start }) => Math.abs(start - (best?.start ?? 0)) >= code.length);
  if (!best || best.score < ALIKE || best.score - (rival?.score ?? 0) < LEAD) return undefined;
  return old.toSpliced(best.start, code.length, ...shifted(code, old.slice(best.start)));
}
