import { indentOf } from "../edits/splice.ts";
import type { Aim } from "./aim.ts";
import { extendsText, likeness, shifted } from "./chunks.ts";

const ALIKE = 0.7;
/** The runner-up must be this much less alike. */
const LEAD = 0.1;
const MOST_LINES = 12;

/** Puts a few lines in the place of the only ones that are much like them. */
export function replaceLikeLines(old: readonly string[], code: readonly string[], aim: Aim): string[] | undefined {
  if (!code.length || code.length > MOST_LINES) return undefined;
  const [best, ...others] = old
    .map((line, start) => ({ start, score: line.trim() ? likeness(old.slice(start, start + code.length), code) : 0 }))
    .sort((a, b) => b.score - a.score);
  const rival = others.find(({ start }) => Math.abs(start - (best?.start ?? 0)) >= code.length);
  if (!best || best.score < ALIKE || best.score - (rival?.score ?? 0) < LEAD) return undefined;
  if (aim.adds && !extendsText(old.slice(best.start, best.start + code.length), code)) return undefined;
  return old.toSpliced(best.start, code.length, ...shifted(code, old.slice(best.start)));
}

/** Puts items at the end of the list that has the item most like them. */
export function addListItems(old: readonly string[], code: readonly string[]): string[] | undefined {
  const items = old.flatMap((line, start) =>
    /^\s*[-*] /.test(line) ? { start, score: likeness(old.slice(start, start + code.length), code) } : []
  );
  const best = items.toReversed().sort((a, b) => b.score - a.score)[0];
  if (!best) return undefined;
  const indent = indentOf(old[best.start] ?? "");
  const belongs = (line: string): boolean => line.startsWith(indent) && /^(?:[-*] |\s)/.test(line.slice(indent.length));
  let end = best.start;
  for (let at = end; at < old.length && (belongs(old[at] ?? "") || !old[at]?.trim()); at++) {
    if (old[at]?.trim()) end = at + 1;
  }
  return old.toSpliced(end, 0, ...shifted(code, old.slice(best.start)));
}
