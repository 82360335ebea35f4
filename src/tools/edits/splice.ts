import { usualEnding, withEnding } from "../files/line_endings.ts";

/** What to put in the place of one stretch of a text. */
export interface Splice {
  start: number;
  end: number;
  text: string;
}

/** A way to find `old`. It only proposes; whether a match is unique is decided elsewhere. */
export type Matcher = (text: string, old: string, replacement: string) => Splice[];

/** Inserts literally, with the line endings used at that place. Every other byte stays. Overlaps are skipped. */
export function applySplices(text: string, splices: readonly Splice[]): { text: string; count: number } {
  const fileEnding = usualEnding(text);
  let result = "";
  let copied = 0;
  let count = 0;
  for (const { start, end, text: inserted } of splices) {
    if (start < copied) continue;
    result += text.slice(copied, start) + withEnding(inserted, usualEnding(text.slice(start, end)) ?? fileEnding);
    copied = end;
    count++;
  }
  return { text: result + text.slice(copied), count };
}

/** Counted from one. */
export function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split("\n").length;
}

export function linesOf(text: string): string[] {
  return text.split(/\r?\n/);
}

/**
 * Where a match was forgiving, the lines that the edit only repeats at its start and end stay as the file has them.
 * `actual` and `old` are the same lines, as in the file and as sent; `edited` is `wanted`, ready for the file.
 */
export function keepContext(actual: string[], old: string[], wanted: string[], edited = wanted): string[] {
  if (actual.length !== old.length) return edited;
  const most = Math.min(old.length, wanted.length);
  let head = 0;
  while (head < most && old[head] === wanted[head]) head++;
  let tail = 0;
  while (head + tail < most && old.at(-1 - tail) === wanted.at(-1 - tail)) tail++;
  return [...actual.slice(0, head), ...edited.slice(head, edited.length - tail), ...actual.slice(actual.length - tail)];
}
