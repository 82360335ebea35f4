import { countOf, type LineEnding, usualEnding, withEnding } from "../files/line_endings.ts";

/** A replacement for one range of a text. */
export interface Splice {
  start: number;
  end: number;
  text: string;
}

/** A strategy for finding `old`. The caller checks that the match is unique. */
export type Matcher = (text: string, old: string, replacement: string) => Splice[];

/** Inserts literally, with the line endings used at that place. Every other byte stays. Overlaps are skipped. */
export function applySplices(text: string, splices: readonly Splice[]): { text: string; count: number } {
  const fileEnding = usualEnding(text);
  let result = "";
  let copied = 0;
  let count = 0;
  for (const { start, end, text: inserted } of splices) {
    if (start < copied) continue;
    result += text.slice(copied, start) + withEndingsOf(text.slice(start, end), inserted, fileEnding);
    copied = end;
    count++;
  }
  return { text: result + text.slice(copied), count };
}

/** Where a file mixes line endings, a line that stays keeps its own. */
function withEndingsOf(replaced: string, inserted: string, fileEnding: LineEnding | undefined): string {
  const own = new Map(replaced.split(/(?<=\n)/).map((line) => [withEnding(line, "\n"), line]));
  const usual = usualEnding(replaced) ?? fileEnding;
  return inserted.split(/(?<=\n)/).map((line) => own.get(withEnding(line, "\n")) ?? withEnding(line, usual)).join("");
}

/** Returns the one-based line number. */
export function lineAt(text: string, offset: number): number {
  return countOf("\n", text.slice(0, offset)) + 1;
}

export function linesOf(text: string): string[] {
  return text.split(/\r?\n/);
}

export function indentOf(line: string): string {
  return /^[ \t]*/.exec(line)?.[0] ?? "";
}

export function hasText(line: string): boolean {
  return line.trim() !== "";
}

/**
 * After a tolerant match, keeps the file's version of the lines that the edit only repeats. `actual` and `old` are the
 * same lines as in the file and as sent, and `edited` is `wanted` after reindenting.
 */
export function keepContext(actual: string[], old: string[], wanted: string[], edited = wanted): string[] {
  if (actual.length !== old.length) return edited;
  const limit = Math.min(old.length, wanted.length);
  let head = 0;
  while (head < limit && old[head] === wanted[head]) head++;
  let tail = 0;
  while (head + tail < limit && old.at(-1 - tail) === wanted.at(-1 - tail)) tail++;
  const between = edited.slice(head, edited.length - tail).map((line, index) => {
    const at = old.indexOf(wanted[head + index] ?? "", 1);
    return line.trim() && at > 0 && at < old.length - 1 ? actual[at] ?? line : line;
  });
  return [...actual.slice(0, head), ...between, ...actual.slice(actual.length - tail)];
}

/** Finds every occurrence of `old`, including overlapping ones, regardless of line endings. */
export function matchExactly(text: string, old: string, replacement: string): Splice[] {
  const needle = withEnding(old, "\n");
  const starts = offsetMapper(text);
  const ends = offsetMapper(text);
  return occurrences(withEnding(text, "\n"), needle).map((at) => ({
    start: starts(at),
    end: ends(at + needle.length),
    text: replacement,
  }));
}

export function occurrences(text: string, needle: string): number[] {
  const found: number[] = [];
  for (let at = text.indexOf(needle); at >= 0 && needle; at = text.indexOf(needle, at + 1)) found.push(at);
  return found;
}

/** Turns rising offsets in a text's LF form into offsets in the text itself. */
function offsetMapper(text: string): (flatOffset: number) => number {
  let flat = 0;
  let real = 0;
  return (flatOffset) => {
    for (; flat < flatOffset; flat++) real += text[real] === "\r" && text[real + 1] === "\n" ? 2 : 1;
    return real;
  };
}
