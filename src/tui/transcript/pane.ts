import type { Action } from "../keys.ts";
import type { Input } from "../terminal/input.ts";
import type { Highlighter } from "../text/highlight.ts";
import type { Row } from "../text/row.ts";
import { LayoutCache } from "./layout.ts";
import { Selection } from "./selection.ts";
import { change, Transcript } from "./transcript.ts";
import { Viewport } from "./viewport.ts";

const WHEEL_ROWS = 3;

/** The transcript on the screen, with its keys and its mouse. */
export class TranscriptPane {
  readonly transcript = new Transcript();
  readonly layout: LayoutCache;
  readonly viewport: Viewport;
  #selection: Selection | undefined;
  #height = 1;

  constructor(highlighter: Pick<Highlighter, "spans">, private readonly copy: (text: string) => void) {
    this.layout = new LayoutCache(highlighter);
    this.viewport = new Viewport(this.transcript.entries, this.layout);
  }

  rows(width: number, height: number): Row[] {
    if (width !== this.layout.width) this.viewport.keepPlace(() => this.layout.width = width);
    return this.viewport.places(this.#height = height).map((place) => {
      const row = this.viewport.rowAt(place);
      return this.#selection?.marked(row, place) ?? row;
    });
  }

  /** How many rows of a call that waits for approval are above the screen. */
  get unseenRows(): number {
    const [top] = this.viewport.places();
    const entry = top && this.transcript.entries[top.entry];
    return entry?.kind === "call" && entry.state === "waiting" ? Math.max(0, top?.row ?? 0) : 0;
  }

  /** False if the input is not for the pane. */
  take(input: Input, action: Action | undefined): boolean {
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
      unfold: () => (layout.toggleFolds(), viewport.scroll(0)),
    };
    const move = action && moves[action];
    move?.();
    return move !== undefined;
  }

  #point({ action, x, y }: Extract<Input, { kind: "mouse" }>): void {
    const { viewport } = this;
    if (action === "up" || action === "down") return viewport.scroll(action === "up" ? -WHEEL_ROWS : WHEEL_ROWS);
    // Dragging past an edge brings more text in.
    if (action === "drag" && this.#selection && (y <= 0 || y >= this.#height)) viewport.scroll(y <= 0 ? -1 : 1);
    const places = viewport.places();
    const place = places[y] ?? (this.#selection && places.at(-1));
    if (!place) return;
    const point = { ...place, x: places[y] ? x : Infinity };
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
