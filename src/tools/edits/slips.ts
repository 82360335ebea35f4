// `old` can stand in the file letter for letter, and the edit still be another than was meant.
import { hasText, indentOf, linesOf, type Splice } from "./splice.ts";

const OPENS_BLOCK = /[:{[(]\s*$/;
/** Lines that rightly stand further out than their neighbours. */
const STANDS_OUT = /^(?:[)\]}#]|<\/|\/\/|(?:end|fi|done|esac|else|elif|except|finally|EOF)\b)/;
/** A here-document, or a condition that `make` would take for a command if a tab were in it. */
const STARTS_VERBATIM = /<<[-~]?(?: ?['"]|[A-Za-z_]| [A-Z]+\b)|^(?:ifn?(?:def|eq)|define) /;

/** Whether `old` ends inside a word that the edit changes, as `wait = 3` does in `wait = 30`. */
export function changesPartOfWord(text: string, old: string, { start, end, text: wanted }: Splice): boolean {
  if (!/\S\s+\S/.test(old)) return false;
  const splits = (at: number): boolean =>
    text[at - 2] !== "\\" && /^(?:\d\d|[a-z_]{2})$/i.test(text.slice(Math.max(0, at - 1), at + 1));
  const changes = (edge: RegExp): boolean => edge.exec(old)?.[0] !== edge.exec(wanted)?.[0];
  // An underscore at the edge, as in `def test_`, shows that a part of a name is meant.
  return (splits(start) && !old.startsWith("_") && changes(/^\w+/)) ||
    (splits(end) && !old.endsWith("_") && changes(/\b\w+$/));
}

/** Gives the new text of one whole line the file's indentation, where the lines around it leave no doubt. */
export function atLineDepth(text: string, splice: Splice): Splice {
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
