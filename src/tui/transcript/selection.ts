import { columns, type Row } from "../text/row.ts";
import { compare, type Place, type Viewport } from "./viewport.ts";

export interface Point extends Place {
  x: number;
}

/** Text between where the mouse went down and where it is. */
export class Selection {
  head: Point;

  constructor(readonly anchor: Point) {
    this.head = anchor;
  }

  get isEmpty(): boolean {
    return order(this.anchor, this.head) === 0;
  }

  marked(row: Row, place: Place): Row {
    const [from, to] = this.#columnsAt(row, place) ?? [];
    if (from === undefined || this.isEmpty) return row;
    const chosen = columns(row.spans, from, to).map((piece) => ({ ...piece, inverse: true }));
    return { spans: [...columns(row.spans, 0, from), ...chosen, ...columns(row.spans, to ?? Infinity)] };
  }

  /** As it was written: without margins, and with wrapped lines joined again. */
  text(viewport: Viewport): string {
    const [first, last] = this.#ends();
    let text = "";
    for (let place: Place | undefined = first; place && compare(place, last) <= 0; place = viewport.next(place)) {
      const row = viewport.rowAt(place);
      const [from = 0, to] = this.#columnsAt(row, place) ?? [];
      text += columns(row.spans, from, to).map((piece) => piece.text).join("");
      if (compare(place, last) < 0) text += row.joins ?? "\n";
    }
    return text;
  }

  #columnsAt({ margin = 0 }: Row, place: Place): [number, number] | undefined {
    const [first, last] = this.#ends();
    if (compare(place, first) < 0 || compare(place, last) > 0) return undefined;
    const from = Math.max(margin, compare(place, first) ? 0 : first.x);
    return [from, Math.max(from, compare(place, last) ? Infinity : last.x + 1)];
  }

  #ends(): [Point, Point] {
    return order(this.anchor, this.head) <= 0 ? [this.anchor, this.head] : [this.head, this.anchor];
  }
}

function order(one: Point, other: Point): number {
  return compare(one, other) || one.x - other.x;
}
