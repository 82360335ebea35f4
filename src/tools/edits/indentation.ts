import { fold } from "./lookalike.ts";
import { hasText, indentOf, keepContext, linesOf, type Splice } from "./splice.ts";

const TAB_WIDTH = 4;

const widthOf = (indent: string): number => indent.replaceAll("\t", " ".repeat(TAB_WIDTH)).length;
/** Lines compare equal regardless of quote style and the spacing between words. */
const keyOf = (line: string): string => fold(line).trim().replaceAll('"', "'").replace(/[ \t]{2,}|\t/g, " ");

/** Maps an indentation width that the model wrote to the file's indentation. */
type Depths = Map<number, string>;

/** Matches whole lines at any indentation, blank lines aside, and shifts the new text to the file's. */
export function matchReindented(text: string, old: string, replacement: string): Splice[] {
  const [oldLines, newLines] = withoutBlankEdges(linesOf(old), linesOf(replacement));
  const sought = oldLines.filter(hasText);
  const keys = sought.map((line) => keyOf(line));
  const runs = keys.length ? runsOf(keys, text) : [];
  const fileStep = runs.length ? stepOf(filledRows(text).map(({ line }) => indentOf(line))) : undefined;

  return runs.flatMap((found) => {
    const start = found[0]?.start ?? 0;
    const shifted = shiftLines(sought, found.map(({ line }) => line), newLines, fileStep);
    if (!shifted) return [];
    const end = found.at(-1)?.end ?? start;
    // Deleted lines take their line break with them.
    if (!replacement) return { start, end: end + (/^\r?\n/.exec(text.slice(end, end + 2))?.[0].length ?? 0), text: "" };
    const actual = linesOf(text.slice(start, end));
    const aligned = actual.every((line, index) => hasText(line) === hasText(oldLines[index] ?? ""));
    return { start, end, text: (aligned ? keepContext(actual, oldLines, newLines, shifted) : shifted).join("\n") };
  });
}

interface Row {
  line: string;
  start: number;
  end: number;
}

/** This is a generator because a file may have hundreds of thousands of lines. */
function* filledRows(text: string): Generator<Row> {
  for (const { 0: whole, index } of text.matchAll(/[^\n]+/g)) {
    const line = whole.endsWith("\r") ? whole.slice(0, -1) : whole;
    if (hasText(fold(line))) yield { line, start: index, end: index + line.length };
  }
}

/** Finds each run of lines with these keys, ignoring blank lines. */
function runsOf(keys: string[], text: string): Row[][] {
  const runs: Row[][] = [];
  let begun: Row[][] = [];
  for (const row of filledRows(text)) {
    const key = keyOf(row.line);
    if (!begun.length && key !== keys[0]) continue;
    begun = [...begun, []].filter(({ length }) => keys[length] === key);
    for (const run of begun) if (run.push(row) === keys.length) runs.push(run);
  }
  return runs;
}

/** The blank lines around `old` are not matched, so as many around the new text are not inserted. */
function withoutBlankEdges(old: string[], wanted: string[]): [string[], string[]] {
  const trim = (lines: string[], limit: [number, number]): string[] => {
    const [before, after] = blankEdges(lines);
    return lines.slice(Math.min(before, limit[0]), lines.length - Math.min(after, limit[1]));
  };
  return [trim(old, [Infinity, Infinity]), trim(wanted, blankEdges(old))];
}

function blankEdges(lines: string[]): [number, number] {
  const first = lines.findIndex(hasText);
  return first < 0 ? [0, lines.length] : [first, lines.length - 1 - lines.findLastIndex(hasText)];
}

/** Returns undefined if the lines nest differently from the file's, which in some languages changes their meaning. */
function shiftLines(
  sent: string[],
  actual: string[],
  wanted: string[],
  fileStep: string | undefined,
): string[] | undefined {
  const whole = pairDepths(sent, actual);
  if (whole) return reindent(wanted, whole, fileStep);
  // Copying often starts at the first word, so that only the first line has lost its indentation.
  const rest = indentOf(sent[0] ?? "") ? undefined : pairDepths(sent.slice(1), actual.slice(1));
  if (!rest) return undefined;
  const [first = "", ...others] = wanted;
  return [indentOf(actual[0] ?? "") + first.trimStart(), ...reindent(others, rest, fileStep)];
}

function pairDepths(sent: string[], actual: string[]): Depths | undefined {
  const pairs = sent.map((line, index) => [widthOf(indentOf(line)), indentOf(actual[index] ?? "")] as const)
    .sort(([a], [b]) => a - b);
  const nestsAlike = pairs.every(([width, indent], index) => {
    const [lastWidth, lastIndent] = pairs[index - 1] ?? [width, indent];
    return Math.sign(width - lastWidth) === Math.sign(widthOf(indent) - widthOf(lastIndent));
  });
  return nestsAlike ? new Map(pairs) : undefined;
}

function reindent(lines: string[], depths: Depths, fileStep: string | undefined): string[] {
  const known = [...depths.keys()];
  const used = lines.filter(hasText).map((line) => widthOf(indentOf(line)));
  const widths = [...new Set([...known, ...used])].sort((a, b) => a - b);
  const sentStep = widths.some((width, index) => width - (widths[index - 1] ?? NaN) === 2) ? 2 : TAB_WIDTH;
  const step = fileStep ?? " ".repeat(sentStep);
  return lines.map((line) => {
    if (!hasText(line)) return "";
    const width = widthOf(indentOf(line));
    const anchor = known.findLast((depth) => depth <= width) ?? known[0] ?? 0;
    const base = depths.get(anchor) ?? "";
    const levels = Math.floor((width - anchor) / sentStep);
    const indent = levels < 0
      ? base.slice(0, Math.max(0, base.length + levels * step.length))
      : base + step.repeat(levels) + " ".repeat((width - anchor) % sentStep);
    return indent + line.slice(indentOf(line).length);
  });
}

/** Returns the file's most common indentation step, or undefined if nothing is indented. */
function stepOf(indents: Iterable<string>): string | undefined {
  const counts = new Map<string, number>();
  let before = "";
  for (const indent of indents) {
    const added = indent.startsWith(before) ? indent.slice(before.length) : "";
    // One space is the inside of a block comment.
    if (added && added !== " ") counts.set(added, (counts.get(added) ?? 0) + 1);
    before = indent;
  }
  const [usual] = [...counts].sort(([a, timesA], [b, timesB]) => timesB - timesA || a.length - b.length)[0] ?? [];
  return usual?.startsWith("\t") ? "\t" : usual;
}
