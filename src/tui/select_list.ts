import fuzzysort from "fuzzysort";
import { clipped, padded, type Row, span, textWidth } from "./text/row.ts";

export interface Item {
  label: string;
  detail?: string;
}

/** A scrolling list with one selected item. */
export class SelectList<T extends Item> {
  #first = 0;

  constructor(readonly items: readonly T[], private index = 0) {}

  get chosen(): T | undefined {
    return this.items[this.index];
  }

  move(by: number): void {
    this.index = (this.index + by + this.items.length) % (this.items.length || 1);
  }

  /** `markOf` returns the mark before a label, such as the item's shortcut key. */
  rows(width: number, height: number, markOf?: (item: T) => string): Row[] {
    this.#first = Math.max(Math.min(this.#first, this.index), this.index - height + 1);
    const shown = this.items.slice(this.#first, this.#first + height);
    const labels = Math.min(Math.max(0, ...shown.map(({ label }) => textWidth(label))), Math.floor(width * 0.6));
    return shown.map((item, at) => {
      const index = this.#first + at;
      const isChosen = index === this.index;
      const label = [span(item.label, isChosen ? { role: "accent", bold: true } : {})];
      const text = item.detail ? [...padded(clipped(label, labels), labels + 2), span(item.detail, "dim")] : label;
      const hasMore = at === shown.length - 1 && index < this.items.length - 1;
      const pointer = span(isChosen ? "❯ " : hasMore ? "↓ " : "  ", isChosen ? "accent" : "dim");
      return { spans: clipped([pointer, ...markOf ? [span(`${markOf(item)} `, "dim")] : [], ...text], width) };
    });
  }
}

/** Returns the best matches first, or the items in order if nothing is typed. */
export function fuzzy<T extends Item>(typed: string, items: readonly T[], limit = 200): T[] {
  return typed
    ? fuzzysort.go(typed, items, { key: "label", limit, threshold: 0 }).map(({ obj }) => obj)
    : items.slice(0, limit);
}
