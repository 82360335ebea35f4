import type { Definition, Outline } from "../../code/definitions.ts";
import type { LineRange } from "./types.ts";

/** The unit of ranking and indexing: a function, a piece of a long one, or a run of lines between functions. */
export interface Unit {
  lines: LineRange;
  /** The definition that the unit is, or is part of. */
  definition?: Definition;
  /** The definitions that begin in it. */
  defines: Definition[];
}

/** A definition with more lines than this is split into pieces. */
const MAX_UNIT_LINES = 60;
const BLOCK_LINES = 30;
/** A variable or signature with fewer lines joins the lines around it. */
const MIN_DECLARATION_LINES = 4;
const OPENS_STRING = /^(?!\s*(?:#|\/\/|\*))(?:\s*|.*(?:[=(,:[+%]|return) *)[rbfu]{0,2}$/i;

/** Divides a file, so that every line with a word is in exactly one unit. */
export function unitsOf(lines: readonly string[], outline: Outline | undefined): Unit[] {
  const units: Unit[] = [];
  const isComment = commentLines(lines);
  const add = (range: LineRange, size: number, definition?: Definition): void => {
    for (const piece of piecesOf(lines, range, size)) units.push({ lines: piece, definition, defines: [] });
  };
  const divide = ([from, to]: LineRange, members: readonly Definition[], owner?: Definition): void => {
    const size = owner?.kind === "function" ? MAX_UNIT_LINES : BLOCK_LINES;
    for (const member of members) {
      const [first, last] = [Math.max(from, startOf(member, lines, isComment)), member.last];
      const isShort = last - first + 1 < MIN_DECLARATION_LINES && (member.kind === "variable" || !member.body);
      if (member.first < from || isShort) continue;
      add([from, first - 1], size, owner);
      if (isContainer(member) || last - member.first >= MAX_UNIT_LINES) divide([first, last], member.children, member);
      else add([first, last], MAX_UNIT_LINES + Math.min(member.first - first, MAX_UNIT_LINES / 2), member);
      from = last + 1;
    }
    add([from, to], size, owner);
  };
  const definitions = outline?.definitions ?? [];
  divide([1, lines.length], definitions.filter(({ parent }) => !parent));
  let index = 0;
  for (const definition of definitions) {
    while ((units[index]?.lines[1] ?? Infinity) < definition.first) index++;
    units[index]?.defines.push(definition);
  }
  return units;
}

/** Returns a definition's first line, including its comment. Some styles put a blank line after a block comment. */
function startOf({ first, comment }: Definition, lines: readonly string[], isComment: readonly boolean[]): number {
  if (comment || lines[first - 2]?.trim() || !lines[first - 3]?.trimEnd().endsWith("*/")) {
    return comment?.first ?? first;
  }
  let start = first - 1;
  while (isComment[start - 2]) start--;
  return start;
}

export function isContainer({ kind, children }: Definition): boolean {
  return (kind === "class" || kind === "module") && children.some((child) => child.kind !== "variable");
}

/** Splits a range into pieces of even size, preferring to end each at a blank line. */
export function piecesOf(lines: readonly string[], [from, to]: LineRange, size: number): LineRange[] {
  const isBlank = (line: number): boolean => !lines[line - 1]?.trim();
  const pieces: LineRange[] = [];
  while (to >= from && isBlank(to)) to--;
  while (from <= to) {
    if (isBlank(from) && ++from) continue;
    const even = Math.ceil((to - from + 1) / Math.ceil((to - from + 1) / size));
    let last = from + even - 1;
    for (let back = 0; last < to && back < even / 3; back++) {
      if (!isBlank(last + 1 - back) || isBlank(last - back)) continue;
      last -= back;
      break;
    }
    if (/[\p{L}\p{N}]/u.test(lines.slice(from - 1, last).join(""))) pieces.push([from, last]);
    from = last + 1;
  }
  return pieces;
}

/** A file's lines, without the empty one after its last line break. */
export function linesOf(text: string): string[] {
  return text.replace(/\n$/, "").split("\n");
}

/** Returns, for each line, whether it is a comment or part of a Python docstring. */
export function commentLines(lines: readonly string[]): boolean[] {
  let open: string | undefined;
  return lines.map((line) => {
    const wasOpen = open !== undefined;
    for (const { 0: quotes, index } of line.matchAll(/"""|'''/g)) {
      if (open === quotes) open = undefined;
      // Triple quotes inside a comment or another string do not open a docstring.
      else if (!open && OPENS_STRING.test(line.slice(Math.max(0, index - 200), index))) open = quotes;
    }
    return wasOpen || /^\s*(?:\/\/|\/?\*(?:[\s*/]|$)|\/\*|--\s|#(?![a-z[!])|r?(?:"""|'''))/.test(line);
  });
}
