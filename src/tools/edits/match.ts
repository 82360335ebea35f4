import { matchExactly } from "./exact.ts";
import { matchReindented } from "./indentation.ts";
import { matchLookalike } from "./lookalike.ts";
import { linesOf, type Matcher, type Splice } from "./splice.ts";

/** From exact to tolerant. None forgives a differing word. */
const MATCHERS: readonly Matcher[] = [matchExactly, matchLookalike, matchReindented];

const LINE_NUMBER = /^ *(\d+)(?:\t|→| ?\| ?|: ?|$)/;

/** The places that `old` means, by the strictest matcher that finds any. */
export function findSplices(text: string, old: string, replacement: string): Splice[] {
  const asSent = firstMatch(text, old, replacement);
  if (asSent.length || !hasLineNumbers(old)) return asSent;
  const wanted = startsNumbered(replacement, old) ? withoutLineNumbers(replacement) : replacement;
  // A listing shows whole lines. In the middle of one, the number was a key or a value, and it differs.
  return firstMatch(text, withoutLineNumbers(old), wanted).filter(({ start }) => !lineBefore(text, start).trim());
}

function firstMatch(text: string, old: string, replacement: string): Splice[] {
  for (const matcher of MATCHERS) {
    const splices = matcher(text, old, replacement);
    const [only, another] = splices;
    if (!only) continue;
    // Too little indentation still matches exactly, but further new lines would land at the wrong depth.
    const tooShallow = !another && /^[ \t]/.test(old) && /\n./.test(replacement) &&
      /^[ \t]+$/.test(lineBefore(text, only.start));
    const shifted = tooShallow
      ? matchReindented(text, old, replacement).filter(({ start, end }) => start <= only.start && only.start < end)
      : [];
    return shifted.length ? shifted : splices;
  }
  return [];
}

function lineBefore(text: string, offset: number): string {
  return text.slice(0, offset).split("\n").at(-1) ?? "";
}

/** Whether the text was copied from a listing, with a rising number before each line. */
function hasLineNumbers(text: string): boolean {
  const numbers = linesOf(text.trimEnd()).map((line) => Number(LINE_NUMBER.exec(line)?.[1]));
  return numbers.every((number, index) => number === (numbers[0] ?? NaN) + index);
}

/** The new text has listing numbers too if it uses the same separator; other leading digits are its content. */
function startsNumbered(replacement: string, old: string): boolean {
  const separatorOf = (line: string): string | undefined => LINE_NUMBER.exec(line)?.[0].replace(/[\d ]/g, "");
  return linesOf(replacement).some((line) => separatorOf(line) === separatorOf(old));
}

function withoutLineNumbers(text: string): string {
  return linesOf(text).map((line) => line.replace(LINE_NUMBER, "")).join("\n");
}
