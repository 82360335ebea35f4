import { plural } from "../../util/text.ts";
import { clipped, prefixed, type Row, span } from "../text/row.ts";
import { wrap } from "../text/wrap.ts";

const FOLDED_ROWS = 3;
/** An unfinished line longer than this is laid out in parts. */
const LONGEST_OPEN = 4000;

/** Lays out reasoning that keeps growing. Finished lines are wrapped once, so a frame costs the same at any length. */
export class ThinkingStream {
  /** The title, and then the text. */
  readonly #rows: Row[] = [{ spans: [] }];
  #settledRows = 1;
  #open = "";
  #words = 0;

  constructor(private readonly width: number) {}

  /** Gives the rows of all the text so far. */
  add(piece: string, isOver: boolean, unfolded: boolean): readonly Row[] {
    const text = this.#open + piece;
    const filled = text.trimEnd();
    const lineBreak = filled.lastIndexOf("\n");
    const end = filled.length - lineBreak > LONGEST_OPEN ? Math.max(lineBreak, filled.lastIndexOf(" ")) : lineBreak;
    this.#rows.length = this.#settledRows;
    if (end >= 0) {
      this.#append(text.slice(0, end));
      this.#settledRows = this.#rows.length;
      this.#words += wordsIn(text.slice(0, end));
    }
    this.#open = text.slice(end + 1);
    this.#append(this.#open.trimEnd());

    const title = isOver ? `thought, ${plural(this.#words + wordsIn(this.#open), "word")}` : "thinking";
    const head = this.#rows[0] = { spans: clipped([span(`${unfolded ? "▾" : "▸"} ${title}`, "dim")], this.width) };
    if (unfolded) return this.#rows;
    return isOver ? [head] : [head, ...this.#rows.slice(Math.max(1, this.#rows.length - FOLDED_ROWS))];
  }

  #append(text: string): void {
    for (const row of prefixed(wrap([span(text, "dim")], this.width - 2), span("  "))) this.#rows.push(row);
  }
}

function wordsIn(text: string): number {
  return text.match(/\S+/g)?.length ?? 0;
}
