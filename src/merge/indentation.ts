import { diffArrays } from "diff";
import { hasText, indentOf } from "../tools/edits/splice.ts";
import type { ParsedSource, Span } from "./members.ts";
import { highest } from "./similarity.ts";

/** Returns the indentation of the line at an offset. The dash of a YAML item counts as indentation. */
export function indentAt(text: string, offset: number): string {
  const before = text.slice(offset && text.lastIndexOf("\n", offset - 1) + 1, offset);
  return /^[ \t-]*$/.test(before) ? before.replaceAll("-", " ") : indentOf(before);
}

/** Returns the smallest indentation step in a text. A single space is alignment, not a step. */
export function unitOf(text: string): string | undefined {
  const indents = text.split("\n").filter((line) => hasText(line) && !/^\s*\*|^#/.test(line)).map(indentOf);
  const steps = indents.flatMap((indent, at) => {
    const previous = indents[at - 1] ?? indent;
    const step = indent.startsWith(previous) ? indent.slice(previous.length) : "";
    return step.startsWith("\t") ? "\t" : /^ {2,}$/.test(step) ? step : [];
  });
  return highest(steps, (step) => step === "\t" ? 0 : -step.length)[0];
}

/** Returns the step that most paragraphs use, because any one of them may just be aligned with a bracket. */
export function usualUnit(text: string): string | undefined {
  const units = Map.groupBy(text.slice(0, 20_000).split("\n\n").flatMap((part) => unitOf(part) ?? []), String);
  return highest(highest([...units.keys()], (unit) => units.get(unit)?.length ?? 0), (unit) => -unit.length)[0];
}

export interface Destination {
  /** The indentation of the piece's first line in the block, and in the file. */
  from: string;
  to: string;
  /** The text that it replaces, from the start of its line. */
  old: string;
  /** The file's indentation step, which is used if `old` shows none. */
  unit: string | undefined;
}

/** Reindents a piece of a block for its destination. The first line is left unindented. */
export function reindented(
  source: Pick<ParsedSource, "text" | "strings">,
  span: Span,
  destination: Destination,
): string {
  const { from, to, old } = destination;
  const lines = source.text.slice(span.start, span.end).split("\n");
  const oldLines = old.split("\n");
  const known = new Set(oldLines);
  const evidence = (some: readonly string[]): number => some.filter((line) => hasText(line) && known.has(line)).length;

  let offset = span.start;
  const strings = lines.map((line, at) => {
    const start = offset;
    offset += line.length + 1;
    return at ? source.strings.find((string) => string.start < start && start < string.end) : undefined;
  });
  const code = lines.filter((_, at) => !strings[at]);
  const [own, wanted] = [unitOf(from + code.join("\n")), unitOf(old) ?? destination.unit];
  const keepsMargin = oldLines.some((line) => line.startsWith("#")) && to !== "";
  const shift = (line: string): string => {
    const staysAtMargin = (keepsMargin && line.startsWith("#")) || (!indentOf(line) && to && known.has(line));
    if (from === to || !hasText(line) || staysAtMargin) {
      return line;
    }
    if (line.startsWith(from)) return to + line.slice(from.length);
    // A label is outdented from its block.
    const indent = indentOf(line);
    return indent ? to.slice(0, Math.max(0, to.length - (from.length - indent.length))) + line.trimStart() : line;
  };
  const convert = (line: string): string => {
    if (!own || !wanted || !hasText(line) || !line.startsWith(from)) return shift(line);
    const rest = line.slice(from.length);
    let levels = 0;
    while (rest.startsWith(own, levels * own.length)) levels++;
    return shift(from + wanted.repeat(levels) + rest.slice(levels * own.length));
  };
  // A reply that was trimmed has lost the indentation of its first line only.
  const [second = "", ...others] = code.slice(1).filter((line) => hasText(line) && !line.startsWith("#"));
  const isTrimmed = indentOf(second).length > to.length && others.every((line) => line.startsWith(to));
  const keep = (line: string): string => isTrimmed ? line : shift(line);
  // If the first line is misindented, the closing line still shows the depth of the rest.
  const [last = "", oldLast = ""] = [lines.at(-1), oldLines.at(-1)];
  const isClosed = last.trim() === oldLast.trim() && /^\s*(?:[})\]]|end$)/.test(last);
  const byLastLine = (line: string): string =>
    hasText(line) && isClosed && line.startsWith(indentOf(last))
      ? indentOf(oldLast) + line.slice(indentOf(last).length)
      : shift(line);
  const [move = shift] = highest([convert, shift, keep, byLastLine], (method) => evidence(code.slice(1).map(method)));

  // A string stays as it is, unless the old text shows that the model moved it along with the code.
  const wasMoved = new Map([...new Set(strings)].map((string) => {
    const content = lines.filter((_, at) => strings[at] === string);
    return [string, evidence(content.map(move)) > evidence(content)];
  }));
  const moved = lines.map((line, at) => !at || (strings[at] && !wasMoved.get(strings[at])) ? line : move(line));
  return withOldLineEnds(moved, [oldLines[0]?.trimStart() ?? "", ...oldLines.slice(1)]).join("\n");
}

/** Restores trailing whitespace, which models drop, so that otherwise unchanged lines stay out of the diff. */
function withOldLineEnds(lines: string[], old: readonly string[]): string[] {
  if (!old.some((line) => line !== line.trimEnd())) return lines;
  const ends = (all: readonly string[]): string[] => all.map((line) => line.trimEnd());
  const parts = diffArrays(ends(old), ends(lines), { maxEditLength: 500 });
  let [from, at] = [0, 0];
  return parts?.flatMap(({ added, removed, count }) => {
    if (!added) from += count;
    if (!removed) at += count;
    return removed ? [] : added ? lines.slice(at - count, at) : old.slice(from - count, from);
  }) ?? lines;
}
