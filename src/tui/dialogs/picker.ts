import { Draft } from "../composer/draft.ts";
import type { Action } from "../keybindings.ts";
import { fuzzy, type Item, SelectList } from "../select_list.ts";
import type { Input } from "../terminal/input_decoder.ts";
import type { Frame } from "../terminal/tty.ts";
import { clipped, row, span } from "../text/row.ts";
import { type Dialog, editLine, lineRow } from "./dialog.ts";

const MAX_ROWS = 10;

/** A list that is filtered by typing. `done` gets undefined on Esc. */
export class Picker<T extends Item & { current?: boolean }> implements Dialog {
  readonly #typed = new Draft();
  #list: SelectList<T>;

  constructor(
    private readonly title: string,
    private readonly items: readonly T[],
    private readonly done: (item: T | undefined) => void,
  ) {
    this.#list = new SelectList(items, Math.max(0, items.findIndex(({ current }) => current)));
  }

  handle(input: Input, action: Action | undefined): void {
    if (action === "up" || action === "down" || action === "search") this.#list.move(action === "up" ? -1 : 1);
    else if (action === "send" || action === "complete") this.done(this.#list.chosen);
    else if (action === "escape" || action === "interrupt") this.done(undefined);
    else if (editLine(this.#typed, input, action)) {
      const typed = this.#typed.text.toLowerCase();
      const holding = this.items.filter(({ label, detail = "" }) => `${label} ${detail}`.toLowerCase().includes(typed));
      this.#list = new SelectList([...new Set([...holding, ...fuzzy(typed, this.items)])]);
    }
  }

  frame(width: number, height: number): Frame {
    const { row: search, x } = lineRow("Type to filter: ", this.#typed, width);
    const marks = this.items.some(({ current }) => current) ? ({ current }: T) => current ? "●" : " " : undefined;
    const items = this.#list.rows(width, Math.max(1, Math.min(MAX_ROWS, height - 2)), marks);
    const title = {
      spans: clipped([span(this.title, { bold: true }), span(" · Enter picks · Esc closes", "dim")], width),
    };
    const rows = [title, ...items.length ? items : [row(span("  Nothing matches.", "dim"))], search];
    return { rows, cursor: { x, y: rows.length - 1 } };
  }
}
