import { span, textWidth } from "../text/row.ts";
import { breakAfter } from "../text/wrap.ts";

/** The part of a draft that is on one row. */
export interface Stretch {
  from: number;
  to: number;
}

/** Every character keeps its place, spaces too, so that the cursor can stand on each. */
export function stretchesOf(text: string, width: number): Stretch[] {
  let offset = 0;
  return text.split("\n").flatMap((line) => {
    const stretches: Stretch[] = [];
    let from = 0;
    do {
      let to = breakAfter(line, from, Math.max(2, width));
      // Tabs and control characters are shown wider than they count.
      while (to > from + 1 && shownWidth(line.slice(from, to)) > width) to--;
      if (line[to] === " ") to++;
      stretches.push({ from: offset + from, to: offset + to });
      from = to;
    } while (from < line.length);
    offset += line.length + 1;
    return stretches;
  });
}

export function placeOf(text: string, cursor: number, stretches: readonly Stretch[]): { x: number; y: number } {
  const y = stretches.findLastIndex(({ from }) => from <= cursor);
  return { x: shownWidth(text.slice(stretches[y]?.from, cursor)), y };
}

/** Where the cursor goes one row up or down. Undefined past the first and the last. */
export function movedBy(rows: 1 | -1, text: string, cursor: number, stretches: readonly Stretch[]): number | undefined {
  const { x, y } = placeOf(text, cursor, stretches);
  const target = stretches[y + rows];
  if (!target) return undefined;
  const isWrapped = stretches[y + rows + 1]?.from === target.to;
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
