import { eastAsianWidth } from "get-east-asian-width";
import { printable } from "../../util/text.ts";

/** The semantic role of a piece of text, which the theme maps to a colour. */
export type Role = "dim" | "accent" | "good" | "bad" | "warn" | "code" | "keyword" | "string" | "number" | "name";

export interface Style {
  role?: Role;
  bold?: boolean;
  underline?: boolean;
  inverse?: boolean;
}

/** Its text holds no control character, so nothing in it can act on the terminal. Make one with `span`. */
export interface Span extends Style {
  text: string;
}

/** One row of the screen. */
export interface Row {
  spans: Span[];
  /** This many columns at its start are decoration, which a selection leaves out. */
  margin?: number;
  /** Set if the line continues on the next row. It holds the text that the break removed. */
  joins?: string;
}

export const BLANK: Row = { spans: [] };

/** Terminals disagree on the width of emoji that these join or restyle, and agree on the parts. */
const JOINERS = /[\u200b-\u200f\u2060\ufe0e\ufe0f\ufeff\u00ad\u{1f3fb}-\u{1f3ff}\u{e0000}-\u{e01ef}]/gu;
const PLAIN = /^[ -~\n]*$/;
const MARK = /[\p{Mn}\p{Me}\u1160-\u11ff]/u;

export function span(text: string, style: Style | Role = {}): Span {
  const shown = PLAIN.test(text) ? text : printable(text).replaceAll("\t", "    ").replace(JOINERS, "").toWellFormed();
  return { ...typeof style === "string" ? { role: style } : style, text: shown };
}

export function row(...spans: Span[]): Row {
  return { spans };
}

export function charWidth(char: string): number {
  const code = char.codePointAt(0) ?? 0;
  return code < 0x300 ? 1 : MARK.test(String.fromCodePoint(code)) ? 0 : eastAsianWidth(code);
}

export function textWidth(text: string): number {
  if (PLAIN.test(text)) return text.length;
  let width = 0;
  for (const char of text) width += charWidth(char);
  return width;
}

export function widthOf(spans: readonly Span[]): number {
  return spans.reduce((sum, { text }) => sum + textWidth(text), 0);
}

/** Returns the text in the columns from `from` up to `to`. A wide character belongs to its first column. */
export function columns(spans: readonly Span[], from: number, to = Infinity): Span[] {
  let at = 0;
  return spans.flatMap((piece) => {
    let text = "";
    for (const char of piece.text) {
      const width = charWidth(char);
      if (width ? at >= from && at < to : text) text += char;
      at += width;
    }
    return text ? { ...piece, text } : [];
  });
}

/** Truncates the spans to one row of at most `width` columns. */
export function clipped(spans: readonly Span[], width: number): Span[] {
  const flat = spans.map((piece) => ({ ...piece, text: piece.text.slice(0, width * 4).replaceAll("\n", " ") }));
  if (widthOf(flat) <= width) return flat;
  const kept = columns(flat, 0, width - 1);
  return [...widthOf(kept) < width ? kept : columns(flat, 0, width - 2), span("…", "dim")];
}

export function padded(spans: readonly Span[], width: number): Span[] {
  return [...spans, span(" ".repeat(Math.max(0, width - widthOf(spans))))];
}

/** Puts `first` before the first row, and `rest` before the others. A `decoration` is not copied with the text. */
export function prefixed(
  rows: readonly Row[],
  first: Span,
  rest = span(" ".repeat(textWidth(first.text))),
  decoration = true,
): Row[] {
  return rows.map((one, index) => {
    const isMargin = decoration || rows[index - 1]?.joins !== undefined;
    const margin = isMargin ? (one.margin ?? 0) + textWidth(first.text) : 0;
    return { ...one, spans: [index ? rest : first, ...one.spans], margin };
  });
}
