import type { Highlighter } from "../text/highlight.ts";
import { MarkdownStream } from "../text/markdown_stream.ts";
import type { Row } from "../text/row.ts";
import type { Entry } from "./entry.ts";
import { entryRows } from "./entry_rows.ts";

interface Laid {
  revision: number;
  rows: readonly Row[];
  stream?: MarkdownStream;
}

/** Lays an entry out when it is first looked at, and again only when it has changed. */
export class Layout {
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
    if (entry.kind !== "answer") return { rows: entryRows(entry, Boolean(entry.unfolded) !== this.#unfoldsAll, width) };
    const stream = earlier?.stream ?? new MarkdownStream({ width, highlighter: this.highlighter });
    return { rows: stream.rows(entry.text), stream };
  }
}
