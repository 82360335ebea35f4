import { usualEnding, withEnding } from "./line_endings.ts";

export interface Span {
  start: number;
  end: number;
  /** Counted from one. */
  line: number;
}

/** Every place where `old` stands, overlapping ones too, whichever line endings either text has. */
export function findAll(text: string, old: string): Span[] {
  const flat = withEnding(text, "\n");
  const needle = withEnding(old, "\n");
  const starts = new Cursor(text);
  const ends = new Cursor(text);
  const spans: Span[] = [];
  for (let at = flat.indexOf(needle); at >= 0 && needle; at = flat.indexOf(needle, at + 1)) {
    spans.push({ start: starts.moveTo(at), end: ends.moveTo(at + needle.length), line: starts.line });
  }
  return spans;
}

/** Puts `replacement` in each span, literally and with the line endings used there. Every other byte stays. */
export function replaceSpans(
  text: string,
  spans: readonly Span[],
  replacement: string,
): { text: string; count: number } {
  const fileEnding = usualEnding(text);
  let result = "";
  let copied = 0;
  let count = 0;
  for (const { start, end } of spans) {
    if (start < copied) continue;
    result += text.slice(copied, start) + withEnding(replacement, usualEnding(text.slice(start, end)) ?? fileEnding);
    copied = end;
    count++;
  }
  return { text: result + text.slice(copied), count };
}

/** Walks a text forwards, turning offsets in its LF form into offsets in the text itself. */
class Cursor {
  line = 1;
  #flat = 0;
  #real = 0;

  constructor(private readonly text: string) {}

  moveTo(flatOffset: number): number {
    for (; this.#flat < flatOffset; this.#flat++) {
      if (this.text[this.#real] === "\r" && this.text[this.#real + 1] === "\n") this.#real++;
      if (this.text[this.#real++] === "\n") this.line++;
    }
    return this.#real;
  }
}
