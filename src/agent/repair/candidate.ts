import { diffArrays } from "diff";
import { commentLines } from "../../context/locate/units.ts";
import { indentOf } from "../../tools/edits/splice.ts";

/** Replaces whole lines of a file as it was when the search began. `start` counts from 0, and `end` is exclusive. */
export interface Edit {
  path: string;
  start: number;
  end: number;
  lines: string[];
}

/** Where a candidate came from. */
export type Origin = "mutation" | "line" | "correction" | "guard" | "entry" | "rewrite" | "regeneration" | "reply";

/** A possible fix. */
export interface Candidate {
  edits: Edit[];
  origin: Origin;
  /** The estimated probability that it is the fix. */
  chance: number;
  /** It has timed out once. */
  isSlow?: boolean;
}

/** Returns the lines of a file before any edit. A file that does not exist has one empty line. */
export type LinesOf = (path: string) => readonly string[];

const MIN_REPEATED_LENGTH = 25;
const MAX_REPEATS = 4;

export function pathsOf(edits: readonly Edit[]): string[] {
  return [...new Set(edits.map(({ path }) => path))];
}

/** `edits` must not overlap. Those of other files are ignored. */
export function applyEdits(path: string, lines: readonly string[], edits: readonly Edit[]): string[] {
  return edits.filter((edit) => edit.path === path).reverse().sort((a, b) => b.start - a.start || b.end - a.end)
    .reduce((now, { start, end, lines }) => now.toSpliced(start, end - start, ...lines), [...lines]);
}

export function overlaps(one: Edit, other: Edit): boolean {
  return one.path === other.path && one.start < other.end && other.start < one.end;
}

/** Returns the smallest edits that turn `before`, which starts at line index `offset`, into `after`. */
export function editsBetween(path: string, before: readonly string[], after: readonly string[], offset = 0): Edit[] {
  const edits: Edit[] = [];
  let at = offset;
  for (const { added, removed, value } of diffArrays([...before], [...after])) {
    if (added || removed) {
      if (edits.at(-1)?.end !== at) edits.push({ path, start: at, end: at, lines: [] });
      const edit = edits.at(-1)!;
      if (added) edit.lines.push(...value);
      else edit.end += value.length;
    }
    if (!added) at += value.length;
  }
  return edits;
}

/** Like `editsBetween`, but the comments and blank lines of `before` stay, and those of `after` are left out. */
export function codeEditsBetween(
  path: string,
  before: readonly string[],
  after: readonly string[],
  offset: number,
): Edit[] {
  const kept = codeIndexes(before);
  const code = codeIndexes(after).map((index) => after[index]!);
  return editsBetween(path, kept.map((index) => before[index]!), code).map(({ start, end, lines }) => {
    const first = start < end ? kept[start]! : (kept[start - 1] ?? -1) + 1;
    return { path, start: offset + first, end: offset + (start < end ? kept[end - 1]! + 1 : first), lines };
  });
}

function codeIndexes(lines: readonly string[]): number[] {
  const isComment = commentLines(lines);
  return lines.flatMap((line, index) => line.trim() && !isComment[index] ? index : []);
}

/** Equal for candidates that differ only in spacing or in the kind of quotes. */
export function fingerprint(edits: readonly Edit[], linesOf: LinesOf): string {
  const plain = (line: string): string => line.replace(/(?<=\S)\s+(?!\w)|(?<=[^\w\s])\s+/g, "").replaceAll("'", '"');
  const changes = edits.flatMap(({ path, start, end, lines }) =>
    editsBetween(path, linesOf(path).slice(start, end).map(plain), lines.map(plain), start)
  );
  return JSON.stringify(changes.sort((a, b) => a.path.localeCompare(b.path) || a.start - b.start));
}

/** The number of words and symbols that the edits add or remove. */
export function sizeOf(edits: readonly Edit[], linesOf: LinesOf): number {
  const tokensIn = (lines: readonly string[]): string[] => lines.join("\n").match(/\w+|\S/g) ?? [];
  return edits.flatMap(({ path, start, end, lines }) =>
    diffArrays(tokensIn(linesOf(path).slice(start, end)), tokensIn(lines))
  ).reduce((sum, { added, removed, value }) => sum + (added || removed ? value.length : 0), 0);
}

/** Repeats a one-line fix wherever its file has the same line. Returns undefined if there is no such place. */
export function repeated([edit, another]: readonly Edit[], linesOf: LinesOf): Edit[] | undefined {
  if (!edit || another || edit.end - edit.start !== 1) return undefined;
  const lines = linesOf(edit.path);
  const old = lines[edit.start] ?? "";
  // Lines such as `return null` are the same by chance.
  if (old.trim().length < MIN_REPEATED_LENGTH || edit.lines.length === 0) return undefined;
  const edits = lines.flatMap((line, start) => {
    const reindent = (text: string): string => indentOf(line) + text.slice(indentOf(old).length);
    return line.trim() === old.trim() ? { ...edit, start, end: start + 1, lines: edit.lines.map(reindent) } : [];
  });
  return edits.length > 1 && edits.length <= MAX_REPEATS ? edits : undefined;
}
