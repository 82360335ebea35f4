import { span, textWidth } from "../text/row.ts";
import { breakAfter } from "../text/wrap.ts";

/** The part of a draft that is on one row. */
export interface RowRange {
  from: number;
  to: number;
}

/** Every character keeps its place, spaces too, so that the cursor can stand on each. */
export function rowRanges(text: string, width: number): RowRange[] {
  let offset = 0;
  return text.split("\n").flatMap((line) => {
    const ranges: RowRange[] = [];
    let from = 0;
    do {
      let to = breakAfter(line, from, Math.max(2, width));
      // Tabs and control characters are shown wider than they count.
      while (to > from + 1 && shownWidth(line.slice(from, to)) > width) to--;
      if (line[to] === " ") to++;
      ranges.push({ from: offset + from, to: offset + to });
      from = to;
    } while (from < line.length);
    offset += line.length + 1;
    return ranges;
  });
}

export function cursorPosition(text: string, cursor: number, ranges: readonly RowRange[]): { x: number; y: number } {
  const y = ranges.findLastIndex(({ from }) => from <= cursor);
  return { x: shownWidth(text.slice(ranges[y]?.from, cursor)), y };
}

/** Returns the cursor's offset one row up or down, or undefined beyond the first or last row. */
export function movedBy(
  rows: 1 | -1,
  text: string,
  cursor: number,
  ranges: readonly RowRange[],
): number | undefined {
  const { x, y } = cursorPosition(text, cursor, ranges);
  const target = ranges[y + rows];
  if (!target) return undefined;
  const isWrapped = ranges[y + rows + 1]?.from === target.to;
  let at = target.from;
  for (const char of [...text.slice(target.from, target.to)].slice(0, isWrapped ? -1 : undefined)) {
    if (shownWidth(text.slice(target.from, at) + char) > x) break;
    at += char.length;
  }
  return at;
}

function shownWidth(text: string): number {
  return textWidth(span(text).text);
}
