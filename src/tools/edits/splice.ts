import { countOf, type LineEnding, usualEnding, withEnding } from "../files/line_endings.ts";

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

/** Counted from one. */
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
 * Where a match was forgiving, the lines that the edit only repeats stay as the file has them.
 * `actual` and `old` are the same lines, as in the file and as sent; `edited` is `wanted`, ready for the file.
 */
export function keepContext(actual: string[], old: string[], wanted: string[], edited = wanted): string[] {
  if (actual.length !== old.length) return edited;
  const most = Math.min(old.length, wanted.length);
  let head = 0;
  while (head < most && old[head] === wanted[head]) head++;
  let tail = 0;
  while (head + tail < most && old.at(-1 - tail) === wanted.at(-1 - tail)) tail++;
  const between = edited.slice(head, edited.length - tail).map((line, index) => {
    const at = old.indexOf(wanted[head + index] ?? "", 1);
    return line.trim() && at > 0 && at < old.length - 1 ? actual[at] ?? line : line;
  });
  return [...actual.slice(0, head), ...between, ...actual.slice(actual.length - tail)];
}
