import { plural } from "../../util/text.ts";
import type { Highlighter } from "../text/highlight.ts";
import { MarkdownStream } from "../text/markdown_stream.ts";
import { clipped, prefixed, type Row, span } from "../text/row.ts";
import { wrap } from "../text/wrap.ts";
import type { Entry, RowOptions } from "./entry.ts";
import { entryRows } from "./entry_rows.ts";

interface CachedRows {
  revision: number;
  rows: readonly Row[];
  markdown?: MarkdownStream;
  thinking?: ThinkingStream;
  /** How many of the entry's pieces that stream has. */
  taken?: number;
}

/** Lays an entry out when it is first looked at, and again only when it has changed. */
export class LayoutCache {
  #width = 80;
  #unfoldsAll = false;
  #cache = new WeakMap<Entry, CachedRows>();

  constructor(private readonly highlighter: Pick<Highlighter, "spans">, private readonly unfoldKey?: string) {}

  get width(): number {
    return this.#width;
  }

  set width(width: number) {
    if (width !== this.#width) this.clear();
    this.#width = width;
  }

  toggleFolds(): void {
    this.#unfoldsAll = !this.#unfoldsAll;
    this.clear();
  }

  clear(): void {
    this.#cache = new WeakMap();
  }

  rows(entry: Entry): readonly Row[] {
    let cached = this.#cache.get(entry);
    if (cached?.revision !== entry.revision) {
      this.#cache.set(entry, cached = { ...this.#layOut(entry, cached), revision: entry.revision });
    }
    return cached.rows;
  }

  /** Whether unfolding the entry would show more. */
  hasMore(entry: Entry): boolean {
    if (entry.kind === "thinking") return true;
    if (entry.kind !== "call" && entry.kind !== "prompt" && entry.kind !== "discarded") return false;
    return entryRows(entry, true, this.#options).length > entryRows(entry, false, this.#options).length;
  }

  get #options(): RowOptions {
    return { width: this.#width, highlighter: this.highlighter, unfoldKey: this.unfoldKey };
  }

  #layOut(entry: Entry, earlier: CachedRows | undefined): Omit<CachedRows, "revision"> {
    const width = this.#width;
    const unfolded = Boolean(entry.unfolded) !== this.#unfoldsAll;
    if (entry.kind !== "answer" && entry.kind !== "thinking") {
      return { rows: entryRows(entry, unfolded, this.#options) };
    }
    const [fresh, taken] = [entry.pieces.slice(earlier?.taken).join(""), entry.pieces.length];
    if (entry.kind === "thinking") {
      const thinking = earlier?.thinking ?? new ThinkingStream(width);
      return { rows: thinking.add(fresh, entry.isOver, unfolded), thinking, taken };
    }
    const markdown = earlier?.markdown ?? new MarkdownStream({ width, highlighter: this.highlighter });
    return { rows: markdown.add(fresh), markdown, taken };
  }
}

const FOLDED_ROWS = 3;
/** An unfinished line longer than this is laid out in parts. */
const MAX_OPEN_LENGTH = 4000;

/** Lays out reasoning that keeps growing. Finished lines are wrapped once, so a frame costs the same at any length. */
class ThinkingStream {
  /** The title, and then the text. */
  readonly #rows: Row[] = [{ spans: [] }];
  #settledRows = 1;
  #open = "";
  #words = 0;

  constructor(private readonly width: number) {}

  /** Returns the rows of all the text so far. */
  add(piece: string, isOver: boolean, unfolded: boolean): readonly Row[] {
    const text = this.#open + piece;
    const filled = text.trimEnd();
    const lineBreak = filled.lastIndexOf("\n");
    const end = filled.length - lineBreak > MAX_OPEN_LENGTH ? Math.max(lineBreak, filled.lastIndexOf(" ")) : lineBreak;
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
