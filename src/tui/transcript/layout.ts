import type { Highlighter } from "../text/highlight.ts";
import { MarkdownStream } from "../text/markdown_stream.ts";
import type { Row } from "../text/row.ts";
import type { Entry } from "./entry.ts";
import { entryRows } from "./entry_rows.ts";
import { ThinkingStream } from "./thinking_stream.ts";

interface Laid {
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
  #laid = new WeakMap<Entry, Laid>();

  constructor(private readonly highlighter: Pick<Highlighter, "spans">) {}

  get width(): number {
    return this.#width;
  }

  set width(width: number) {
    if (width !== this.#width) this.forget();
    this.#width = width;
  }

  toggleFolds(): void {
    this.#unfoldsAll = !this.#unfoldsAll;
    this.forget();
  }

  forget(): void {
    this.#laid = new WeakMap();
  }

  rows(entry: Entry): readonly Row[] {
    let laid = this.#laid.get(entry);
    if (laid?.revision !== entry.revision) {
      this.#laid.set(entry, laid = { ...this.#lay(entry, laid), revision: entry.revision });
    }
    return laid.rows;
  }

  #lay(entry: Entry, earlier: Laid | undefined): Omit<Laid, "revision"> {
    const width = this.#width;
    const unfolded = Boolean(entry.unfolded) !== this.#unfoldsAll;
    if (entry.kind !== "answer" && entry.kind !== "thinking") return { rows: entryRows(entry, unfolded, width) };
    const [fresh, taken] = [entry.pieces.slice(earlier?.taken).join(""), entry.pieces.length];
    if (entry.kind === "thinking") {
      const thinking = earlier?.thinking ?? new ThinkingStream(width);
      return { rows: thinking.add(fresh, entry.isOver, unfolded), thinking, taken };
    }
    const markdown = earlier?.markdown ?? new MarkdownStream({ width, highlighter: this.highlighter });
    return { rows: markdown.add(fresh), markdown, taken };
  }
}
