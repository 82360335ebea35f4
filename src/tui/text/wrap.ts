import { charWidth, type Row, type Span, textWidth, widthOf } from "./row.ts";

/** Breaks text into rows: at its line breaks, between words, and within a word that has no room. */
export function wrap(spans: readonly Span[], width: number): Row[] {
  const room = Math.max(2, width);
  return linesOf(spans).flatMap((line) => widthOf(line) <= room ? { spans: line } : wrapLine(line, room));
}

function linesOf(spans: readonly Span[]): Span[][] {
  const lines: Span[][] = [[]];
  for (const piece of spans) {
    piece.text.split("\n").forEach((text, index) => {
      if (index) lines.push([]);
      if (text) lines.at(-1)?.push({ ...piece, text });
    });
  }
  return lines;
}

function wrapLine(line: readonly Span[], width: number): Row[] {
  const text = line.map((piece) => piece.text).join("");
  const rows: Row[] = [];
  let [index, offset] = [0, 0];
  /** Returns the spans between two offsets. Successive calls must move forward. */
  const take = (from: number, to: number): Span[] => {
    const taken: Span[] = [];
    for (let piece = line[index]; piece && offset < to; piece = line[index]) {
      const part = piece.text.slice(Math.max(0, from - offset), to - offset);
      if (part) taken.push({ ...piece, text: part });
      if (offset + piece.text.length > to) break;
      offset += piece.text.length;
      index++;
    }
    return taken;
  };
  for (let start = 0; start < text.length;) {
    const end = breakAfter(text, start, width);
    const gap = text[end] === " " ? " " : "";
    const isLast = end + gap.length >= text.length;
    rows.push({ spans: take(start, end), ...!isLast && { joins: gap } });
    start = end + gap.length;
  }
  return rows;
}

/** Where the row that starts at `start` ends. Text without spaces, such as Chinese, breaks anywhere. */
export function breakAfter(text: string, start: number, width: number): number {
  let [end, used, lastSpace] = [start, 0, -1];
  while (end < text.length) {
    const char = String.fromCodePoint(text.codePointAt(end) ?? 0);
    if (char === " " && end > start && text[end - 1] !== " ") lastSpace = end;
    if ((used += charWidth(char)) > width) {
      const isWorthIt = lastSpace > 0 && charWidth(char) < 2 && textWidth(text.slice(start, lastSpace)) > width / 3;
      return isWorthIt ? lastSpace : end;
    }
    end += char.length;
  }
  return end;
}
