import type { Action } from "../keybindings.ts";
import type { Input } from "../terminal/input_decoder.ts";
import type { Highlighter } from "../text/highlight.ts";
import { columns, type Row } from "../text/row.ts";
import type { Entry } from "./entry.ts";
import { LayoutCache } from "./layout.ts";
import { change, Transcript } from "./transcript.ts";
import { compare, type RowPosition, Viewport } from "./viewport.ts";

const WHEEL_ROWS = 3;

/** Displays the transcript, and handles scrolling, folding and mouse selection. */
export class TranscriptPane {
  readonly transcript = new Transcript();
  readonly layout: LayoutCache;
  readonly viewport: Viewport;
  #selection: Selection | undefined;
  #height = 1;
  /** The entry that was unfolded with the keyboard. */
  #opened: Entry | undefined;

  constructor(
    highlighter: Pick<Highlighter, "spans">,
    private readonly copy: (text: string) => void,
    unfoldKey?: string,
  ) {
    this.layout = new LayoutCache(highlighter, unfoldKey);
    this.viewport = new Viewport(this.transcript.entries, this.layout);
  }

  rows(width: number, height: number): Row[] {
    if (width !== this.layout.width) this.viewport.keepPosition(() => this.layout.width = width);
    return this.viewport.positions(this.#height = height).map((position) => {
      const row = this.viewport.rowAt(position);
      return this.#selection?.marked(row, position) ?? row;
    });
  }

  /** How many rows of a call that waits for approval are above the screen. */
  get unseenRows(): number {
    const [top] = this.viewport.positions();
    const entry = top && this.transcript.entries[top.entry];
    return entry?.kind === "call" && entry.state === "waiting" ? Math.max(0, top?.row ?? 0) : 0;
  }

  /** Returns false if the input is not for the pane. */
  handle(input: Input, action: Action | undefined): boolean {
    if (input.kind === "mouse") return this.#point(input), true;
    const { viewport, layout } = this;
    const page = Math.max(1, this.#height - 2);
    const moves: Partial<Record<Action, () => void>> = {
      pageUp: () => viewport.scroll(-page),
      pageDown: () => viewport.scroll(page),
      lineUp: () => viewport.scroll(-1),
      lineDown: () => viewport.scroll(1),
      top: () => viewport.showFrom(0),
      bottom: () => viewport.follow(),
      unfold: () => this.#unfoldPrevious(),
      unfoldAll: () => (layout.toggleFolds(), viewport.scroll(0)),
    };
    const move = action && moves[action];
    move?.();
    return move !== undefined;
  }

  /** Folds the entry that was unfolded with the keyboard. Returns false if there is none. */
  refold(): boolean {
    const opened = this.#opened;
    this.#opened = undefined;
    if (!opened) return false;
    change(opened, { unfolded: false });
    this.viewport.follow();
    return true;
  }

  /** Starts from the bottom of the screen, and moves one entry up each time. */
  #unfoldPrevious(): void {
    const { transcript: { entries }, viewport, layout } = this;
    const below = this.#opened ? entries.indexOf(this.#opened) : (viewport.positions().at(-1)?.entry ?? -1) + 1;
    this.refold();
    const index = entries.findLastIndex((entry, at) => at < below && !entry.unfolded && layout.hasMore(entry));
    this.#opened = entries[index];
    if (!this.#opened) return;
    change(this.#opened, { unfolded: true });
    viewport.showFrom(index);
  }

  #point({ action, x, y }: Extract<Input, { kind: "mouse" }>): void {
    const { viewport } = this;
    if (action === "up" || action === "down") return viewport.scroll(action === "up" ? -WHEEL_ROWS : WHEEL_ROWS);
    // Dragging past an edge brings more text in.
    if (action === "drag" && this.#selection && (y <= 0 || y >= this.#height)) viewport.scroll(y <= 0 ? -1 : 1);
    const positions = viewport.positions();
    const position = positions[y] ?? (this.#selection && positions.at(-1));
    if (!position) return;
    const point = { ...position, x: positions[y] ? x : Infinity };
    if (action === "press") {
      viewport.hold();
      this.#selection = new Selection(point);
    } else if (this.#selection) this.#selection.head = point;
    if (action === "release") this.#release();
  }

  #release(): void {
    const selection = this.#selection;
    const entry = this.transcript.entries[selection?.anchor.entry ?? -1];
    this.#selection = undefined;
    if (selection && !selection.isEmpty) this.copy(selection.text(this.viewport));
    else if (entry && entry.kind !== "answer") change(entry, { unfolded: !entry.unfolded });
    this.viewport.scroll(0);
  }
}

interface Point extends RowPosition {
  x: number;
}

/** A mouse selection, from where the button was pressed to the current position. */
class Selection {
  head: Point;

  constructor(readonly anchor: Point) {
    this.head = anchor;
  }

  get isEmpty(): boolean {
    return order(this.anchor, this.head) === 0;
  }

  marked(row: Row, position: RowPosition): Row {
    const [from, to] = this.#columnsAt(row, position) ?? [];
    if (from === undefined || this.isEmpty) return row;
    const chosen = columns(row.spans, from, to).map((piece) => ({ ...piece, inverse: true }));
    return { spans: [...columns(row.spans, 0, from), ...chosen, ...columns(row.spans, to ?? Infinity)] };
  }

  /** Returns the original text, without margins and with wrapped lines rejoined. */
  text(viewport: Viewport): string {
    const [first, last] = this.#ends();
    let text = "";
    for (
      let position: RowPosition | undefined = first;
      position && compare(position, last) <= 0;
      position = viewport.next(position)
    ) {
      const row = viewport.rowAt(position);
      const [from = 0, to] = this.#columnsAt(row, position) ?? [];
      text += columns(row.spans, from, to).map((piece) => piece.text).join("");
      if (compare(position, last) < 0) text += row.joins ?? "\n";
    }
    return text;
  }

  #columnsAt({ margin = 0 }: Row, position: RowPosition): [number, number] | undefined {
    const [first, last] = this.#ends();
    if (compare(position, first) < 0 || compare(position, last) > 0) return undefined;
    const from = Math.max(margin, compare(position, first) ? 0 : first.x);
    return [from, Math.max(from, compare(position, last) ? Infinity : last.x + 1)];
  }

  #ends(): [Point, Point] {
    return order(this.anchor, this.head) <= 0 ? [this.anchor, this.head] : [this.head, this.anchor];
  }
}

function order(one: Point, other: Point): number {
  return compare(one, other) || one.x - other.x;
}
