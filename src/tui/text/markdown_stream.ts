import type { MarkedToken } from "marked";
import { blockRows, lex, type MarkdownOptions } from "./markdown.ts";
import { BLANK, type Row } from "./row.ts";

/** An unfinished block longer than this is laid out in parts. */
const MAX_OPEN_LENGTH = 4000;

/** Lays out Markdown that keeps growing. Finished blocks are done once, so a frame costs the same at any length. */
export class MarkdownStream {
  readonly #rows: Row[] = [];
  #settledRows = 0;
  /** What follows the settled text. Rows that were sliced from the whole text would each keep a copy of it alive. */
  #open = "";
  /** The first line of the code block that the settled text ends within. */
  #fence = "";
  #endsBlock = false;

  constructor(private readonly options: MarkdownOptions) {}

  /** Returns the rows of all the text so far. `piece` has LF endings. */
  add(piece: string): readonly Row[] {
    this.#open += piece;
    this.#rows.length = this.#settledRows;
    while (this.#settle(this.#open.slice(0, 2 * MAX_OPEN_LENGTH)));
    this.#append(blockRows(lex(this.#fence + this.#open), this.options));
    return this.#rows;
  }

  /** Finalises the layout of the start of `open`. Returns false if later text could still change all of it. */
  #settle(open: string): boolean {
    const source = this.#fence + open;
    const tokens = lex(source);
    // Until a block's first line is whole, it may still join the block before it.
    const isSure = ({ type, raw }: MarkedToken, index: number): boolean =>
      type !== "space" && (index < tokens.length - 1 || raw.includes("\n"));
    const done = tokens.slice(0, Math.max(0, tokens.findLastIndex(isSure)));
    const finished = done.map(({ raw }) => raw).join("");
    if (finished.length > this.#fence.length && finished.endsWith("\n") && source.startsWith(finished)) {
      this.#keep(blockRows(done, this.options), finished.length - this.#fence.length, "", true);
      return true;
    }
    if (open.length <= MAX_OPEN_LENGTH) return false;
    const length = open.lastIndexOf("\n", MAX_OPEN_LENGTH) + 1 || open.lastIndexOf(" ", MAX_OPEN_LENGTH) + 1 ||
      MAX_OPEN_LENGTH;
    const part = lex(this.#fence + open.slice(0, length));
    const tail = part.at(-1);
    const isOpenCode = tail?.type === "code" && !/\n *(?:```|~~~)[`~]*\s*$/.test(tail.raw);
    this.#keep(
      blockRows(part, this.options),
      length,
      isOpenCode ? /^ *(?:```|~~~).*\n/.exec(tail.raw)?.[0] ?? "" : "",
      false,
    );
    return true;
  }

  #keep(rows: Row[], length: number, fence: string, endsBlock: boolean): void {
    this.#append(rows);
    this.#settledRows = this.#rows.length;
    this.#open = this.#open.slice(length);
    this.#fence = fence;
    this.#endsBlock = endsBlock;
  }

  #append(rows: Row[]): void {
    if (rows.length && this.#rows.length && this.#endsBlock) this.#rows.push(BLANK);
    for (const one of rows) this.#rows.push(one);
  }
}
