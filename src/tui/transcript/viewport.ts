import { BLANK, type Row } from "../text/row.ts";
import type { Entry } from "./entry.ts";
import { hasGapAbove } from "./entry_rows.ts";
import type { LayoutCache } from "./layout.ts";

/** A row of the transcript. It is counted within its entry, so it stays put whatever comes after. Gaps are negative. */
export interface RowPosition {
  entry: number;
  row: number;
}

export function compare(one: RowPosition, other: RowPosition): number {
  return one.entry - other.entry || one.row - other.row;
}

/** Tracks the visible part of the transcript. It never lays out entries outside that part. */
export class Viewport {
  /** The top row while the user has scrolled away. Without one, it follows the end. */
  #top: RowPosition | undefined;
  /** Whether everything fits depends on the next frame's height. */
  #isUnsettled = false;
  #height = 1;

  constructor(private readonly entries: readonly Entry[], private readonly layout: Pick<LayoutCache, "rows">) {}

  get isFollowing(): boolean {
    return this.#top === undefined;
  }

  positions(height = this.#height): RowPosition[] {
    this.#height = height;
    if (this.#isUnsettled) this.scroll(0);
    this.#isUnsettled = false;
    const shown: RowPosition[] = [];
    for (let position = this.#start(); position && shown.length < height; position = this.next(position)) {
      shown.push(position);
    }
    return shown;
  }

  rowAt({ entry, row }: RowPosition): Row {
    return this.#rowsOf(entry)[row] ?? BLANK;
  }

  scroll(rows: number): void {
    const start = this.#start();
    const top = start && this.#moved(start, rows);
    const last = this.#lastPage();
    this.#top = top && last && compare(top, last) < 0 ? top : undefined;
  }

  /** Scrolls an entry to the top, or follows the end if everything from there on fits. */
  showFrom(entry: number): void {
    this.#top = { entry: Math.max(0, entry), row: 0 };
    this.#isUnsettled = true;
  }

  follow(): void {
    this.#top = undefined;
  }

  /** Keeps the screen as it is while more arrives. */
  hold(): void {
    this.#top = this.#start();
  }

  /** Keeps the same words at the top while `rewrap` changes where the rows break. */
  keepPosition(rewrap: () => void): void {
    const top = this.#top;
    const above = top && top.row > 0 ? this.#rowsOf(top.entry).slice(0, top.row) : [];
    let left = above.reduce((sum, row) => sum + lettersIn(row), 0);
    rewrap();
    if (!top || !left) return;
    const row = this.#rowsOf(top.entry).findIndex((row) => (left -= lettersIn(row)) < 0);
    if (row >= 0) this.#top = { entry: top.entry, row };
  }

  next({ entry, row }: RowPosition): RowPosition | undefined {
    return row + 1 < this.#rowsOf(entry).length ? { entry, row: row + 1 } : this.#firstFrom(entry + 1);
  }

  #previous({ entry, row }: RowPosition): RowPosition | undefined {
    return row > this.#firstRow(entry) ? { entry, row: row - 1 } : this.#lastFrom(entry - 1);
  }

  #start(): RowPosition | undefined {
    const top = this.#top;
    if (!top || top.entry >= this.entries.length) return this.#lastPage();
    // After a fold or a resize, the entry may have fewer rows.
    return { entry: top.entry, row: Math.min(top.row, this.#rowsOf(top.entry).length - 1) };
  }

  #lastPage(): RowPosition | undefined {
    const last = this.#lastFrom(this.entries.length - 1);
    return last && this.#moved(last, 1 - this.#height);
  }

  #moved(from: RowPosition, rows: number): RowPosition {
    let position = from;
    for (let left = Math.abs(rows); left > 0; left--) {
      position = (rows < 0 ? this.#previous(position) : this.next(position)) ?? position;
    }
    return position;
  }

  #firstFrom(start: number): RowPosition | undefined {
    for (let entry = start; entry < this.entries.length; entry++) {
      if (this.#rowsOf(entry).length) return { entry, row: this.#firstRow(entry) };
    }
    return undefined;
  }

  #lastFrom(start: number): RowPosition | undefined {
    for (let entry = start; entry >= 0; entry--) {
      const { length } = this.#rowsOf(entry);
      if (length) return { entry, row: length - 1 };
    }
    return undefined;
  }

  #firstRow(index: number): number {
    const entry = this.entries[index];
    return entry && hasGapAbove(entry, this.entries[index - 1]) ? -1 : 0;
  }

  #rowsOf(index: number): readonly Row[] {
    const entry = this.entries[index];
    return entry ? this.layout.rows(entry) : [];
  }
}

/** Blanks and rules depend on the width. Letters and digits do not. */
function lettersIn({ spans }: Row): number {
  return spans.reduce((sum, { text }) => sum + text.replace(/[^\p{L}\p{N}]/gu, "").length, 0);
}
