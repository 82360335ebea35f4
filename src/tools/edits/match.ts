import { matchExactly } from "./exact.ts";
import { matchReindented } from "./indentation.ts";
import { matchLookalike } from "./lookalike.ts";
import { atLineDepth, changesPartOfWord } from "./slips.ts";
import { lineAt, linesOf, type Matcher, type Splice } from "./splice.ts";

/** From exact to tolerant. None forgives a differing word. */
const MATCHERS: readonly Matcher[] = [matchExactly, matchLookalike, matchReindented];

const LINE_NUMBER = /^ *(\d+)(?:\t|→| ?\| ?|: ?|$)/;

/** The places that `old` means, by the strictest matcher that finds any. */
export function findSplices(text: string, old: string, replacement: string): Splice[] {
  const asSent = firstMatch(text, old, replacement);
  const [first] = asSent;
  // The new text alone may carry a listing's numbers, unless the file has such lines itself.
  if (first && isListingAt(replacement, lineAt(text, first.start)) && !/^\d+\t/m.test(text)) {
    return firstMatch(text, old, withoutLineNumbers(replacement));
  }
  if (first) return asSent;
  // Copying often starts at the first word, after that line's number.
  const second = Number(/^.*\n(\d+)\t/.exec(old)?.[1]);
  if (second > 1 && !hasLineNumbers(old)) old = `${second - 1}\t${old}`;
  if (!hasLineNumbers(old)) return [];
  const wanted = startsNumbered(replacement, old) ? withoutLineNumbers(replacement) : replacement;
  // A listing shows whole lines. In the middle of one, the number was a key or a value, and it differs.
  return firstMatch(text, withoutLineNumbers(old), wanted).filter(({ start }) => !lineBefore(text, start).trim());
}

function firstMatch(text: string, old: string, replacement: string): Splice[] {
  for (const matcher of MATCHERS) {
    const splices = matcher(text, old, replacement).filter((splice) => !changesPartOfWord(text, old, splice));
    const [only, another] = splices;
    if (!only) continue;
    // Too little indentation still matches exactly, but further new lines would land at the wrong depth.
    const tooShallow = !another && /^[ \t]/.test(old) && /\n./.test(replacement) &&
      /^[ \t]+$/.test(lineBefore(text, only.start));
    const shifted = tooShallow
      ? matchReindented(text, old, replacement).filter(({ start, end }) => start <= only.start && only.start < end)
      : [];
    if (shifted.length) return shifted;
    return matcher === matchExactly && !another ? [atLineDepth(text, only)] : splices;
  }
  return [];
}

function lineBefore(text: string, offset: number): string {
  return offset ? text.slice(text.lastIndexOf("\n", offset - 1) + 1, offset) : "";
}

/** Whether the text was copied from a listing, with a rising number before each line. */
function hasLineNumbers(text: string): boolean {
  const numbers = linesOf(text.trimEnd()).map((line) => Number(LINE_NUMBER.exec(line)?.[1]));
  return numbers.every((number, index) => number === (numbers[0] ?? NaN) + index);
}

/** Whether the text is several lines, numbered as `read` would show them from this line on. */
function isListingAt(text: string, line: number): boolean {
  return text.startsWith(`${line}\t`) && text.trimEnd().includes("\n") && hasLineNumbers(text);
}

/** The new text has listing numbers too if it uses the same separator; other leading digits are its content. */
function startsNumbered(replacement: string, old: string): boolean {
  const separatorOf = (line: string): string | undefined => LINE_NUMBER.exec(line)?.[0].replace(/[\d ]/g, "");
  return linesOf(replacement).some((line) => separatorOf(line) === separatorOf(old));
}

function withoutLineNumbers(text: string): string {
  return linesOf(text).map((line) => line.replace(LINE_NUMBER, "")).join("\n");
}
