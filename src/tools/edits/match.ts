import { matchReindented } from "./indentation.ts";
import { matchLookalike } from "./lookalike.ts";
import { hasText, indentOf, lineAt, linesOf, type Matcher, matchExactly, type Splice } from "./splice.ts";

/** The matchers run from exact to tolerant. None tolerates a different word. */
const MATCHERS: readonly Matcher[] = [matchExactly, matchLookalike, matchReindented];

const LINE_NUMBER = /^ *(\d+)(?:\t|→| ?\| ?|: ?|$)/;

/** Finds `old` with the strictest matcher that has a match. */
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

const OPENS_BLOCK = /[:{[(]\s*$/;
/** These lines are normally indented less than their neighbours. */
const STANDS_OUT = /^(?:[)\]}#]|<\/|\/\/|(?:end|fi|done|esac|else|elif|except|finally|EOF)\b)/;
/** A here-document, or a condition that `make` would take for a command if a tab were in it. */
const STARTS_VERBATIM = /<<[-~]?(?: ?['"]|[A-Za-z_]| [A-Z]+\b)|^(?:ifn?(?:def|eq)|define) /;

/** Whether `old` ends inside a word that the edit changes, as `wait = 3` does in `wait = 30`. */
function changesPartOfWord(text: string, old: string, { start, end, text: wanted }: Splice): boolean {
  if (!/\S\s+\S/.test(old)) return false;
  const splits = (at: number): boolean =>
    text[at - 2] !== "\\" && /^(?:\d\d|[a-z_]{2})$/i.test(text.slice(Math.max(0, at - 1), at + 1));
  const changes = (edge: RegExp): boolean => edge.exec(old)?.[0] !== edge.exec(wanted)?.[0];
  // An underscore at the edge, as in `def test_`, shows that a part of a name is meant.
  return (splits(start) && !old.startsWith("_") && changes(/^\w+/)) ||
    (splits(end) && !old.endsWith("_") && changes(/\b\w+$/));
}

/** Reindents the replacement of one whole line to match the file, if the surrounding lines leave no doubt. */
function atLineDepth(text: string, splice: Splice): Splice {
  const { start, end } = splice;
  const above = linesOf(text.slice(0, start));
  const [tail = "", ...below] = linesOf(text.slice(end));
  const lead = above.pop() ?? "";
  const old = text.slice(start, end);
  const [first = "", ...others] = linesOf(splice.text);
  if (hasText(lead + tail) || old.includes("\n") || !hasText(old) || !hasText(first)) return splice;
  const indent = indentOf(lead + old);
  const next = below.find(hasText) ?? "";
  const isReworded = first.trim() !== old.trim();
  const mayShiftOthers = ![first, ...others].some(startsVerbatim);
  const written = (lines: string[]): Splice => ({ ...splice, text: lines.join("\n") });

  // At the margin, only the style can be wrong: spaces in a file of tabs.
  if (!indent) {
    const usesTabs = /^\t/m.test(text) && !/^ {2}/m.test(text);
    return usesTabs && mayShiftOthers ? written(withTabs([first, ...others])) : splice;
  }
  // `old` has the line's indentation, and the new line may have dropped it.
  if (!lead) {
    const isDropped = isReworded && !others.length && !indentOf(first) && indentOf(next) === indent &&
      !STANDS_OUT.test(first) && !OPENS_BLOCK.test(first);
    return isDropped ? written([indent + first]) : splice;
  }
  if (lead !== indent) return splice;
  // `old` starts at the first word, so a new line that brings the indentation would get it twice.
  if (indentOf(first) === indent) {
    const previous = above.findLast(hasText) ?? "";
    const lacksDepth = OPENS_BLOCK.test(previous) && indentOf(previous) === indent;
    return isReworded && !lacksDepth ? written([first.trimStart(), ...others]) : splice;
  }
  if (!mayShiftOthers || !countsFromFirst([first, ...others], indent, next)) return splice;
  return written([first, ...(indent.includes("\t") ? withTabs(others) : others).map((line) => line && indent + line)]);
}

/** Whether new lines are indented as if the first stood at the margin. `next` is the file's line after them. */
function countsFromFirst([first = "", ...others]: string[], indent: string, next: string): boolean {
  const [second = ""] = others;
  if (indentOf(first) || !hasText(second) || STANDS_OUT.test(second.trim())) return false;
  return OPENS_BLOCK.test(first)
    ? indentOf(second).length <= indent.length && others.some((line) => /^\S/.test(line))
    : !indentOf(second) && /^[ \t)\]}]/.test(next);
}

/** Whether the blanks in front of the lines after this one are content, as in a string that it leaves open. */
function startsVerbatim(line: string): boolean {
  return STARTS_VERBATIM.test(line) || ['"""', "'''", "`"].some((quote) => line.split(quote).length % 2 === 0);
}

function withTabs(lines: string[]): string[] {
  const step = Math.min(...lines.flatMap((line) => /^ {2,}(?=\S)/.exec(line)?.[0].length ?? []));
  return step > 8 ? lines : lines.map((line) => line.replace(new RegExp(` {${step}}`, "gy"), "\t"));
}
