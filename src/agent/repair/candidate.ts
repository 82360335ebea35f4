import { diffArrays } from "diff";
import { commentLines } from "../../context/locate/units.ts";
import { indentOf } from "../../tools/edits/splice.ts";
import type { MutationKind } from "./mutation_kinds.ts";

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
  kind?: MutationKind;
  /** Edits that only disable the code that this one changes. If one does as well, the tests do not confirm this one. */
  controls?: readonly Edit[];
  /** How many times it has been adjusted after a near miss. */
  adjustments?: number;
}

/** Returns the lines of a file before any edit. A file that does not exist has one empty line. */
export type LinesOf = (path: string) => readonly string[];

const MIN_REPEATED_LENGTH = 25;
const MAX_REPEATS = 8;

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

/**
 * Repeats a one-line fix wherever its file has the same code after the same name, or else the same line. Returns undefined
 * if there is no such place.
 */
export function repeated([edit, another]: readonly Edit[], linesOf: LinesOf): Edit[] | undefined {
  if (!edit || another || edit.end - edit.start !== 1 || !edit.lines.length) return undefined;
  const lines = linesOf(edit.path);
  const old = lines[edit.start] ?? "";
  const wherever = (change: (line: string) => string[] | false): Edit[] =>
    lines.flatMap((line, start) => {
      const changed = change(line);
      return changed ? { path: edit.path, start, end: start + 1, lines: changed } : [];
    });
  // Lines such as `return null` are the same by chance.
  const identical = old.trim().length < MIN_REPEATED_LENGTH
    ? []
    : wherever((line) =>
      line.trim() === old.trim() && edit.lines.map((text) => indentOf(line) + text.slice(indentOf(old).length))
    );
  const [from, to] = edit.lines.length === 1 && changeWithName(old, edit.lines[0]!) || [];
  const pattern = from && new RegExp(`\\b${RegExp.escape(from)}(?=[\\s,;:)]|$)`);
  const similar = pattern ? wherever((line) => pattern.test(line) && [line.replace(pattern, () => to!)]) : [];
  return [similar, identical].find(({ length }) => length > 1 && length <= MAX_REPEATS);
}

/** Returns the old and new text from the last name before the change to the end of the changed token. */
function changeWithName(before: string, after: string): [string, string] | undefined {
  const [one, other] = [before, after].map((line): string[] => line.match(/\w+|[<>=!&|]+|[^]/g) ?? []) as [
    string[],
    string[],
  ];
  const changed = one.flatMap((token, index) => token === other[index] ? [] : index);
  const [at = 0] = changed;
  const name = one.findLastIndex((token, index) => index < at && /^[A-Za-z_]\w{2}/.test(token));
  if (one.length !== other.length || changed.length !== 1 || name < 0) return undefined;
  return [one.slice(name, at + 1).join(""), other.slice(name, at + 1).join("")];
}
