import type { Action } from "../keybindings.ts";
import { type Item, SelectList } from "../select_list.ts";
import type { Input } from "../terminal/input_decoder.ts";
import type { Frame } from "../terminal/tty.ts";
import { clipped, type Row, type Span, span, textWidth } from "../text/row.ts";
import { wrap } from "../text/wrap.ts";
import type { Claim, Dialog } from "./dialog.ts";

export interface Option extends Item {
  /** The shortcut key that picks it. */
  key?: string;
  /** The option outlasts this call, so the first letter of a typed word must not pick it. */
  isPersistent?: boolean;
  pick(): void;
}

/** Asks the user to pick one of a few options. */
export class ChoiceDialog implements Dialog {
  readonly #list: SelectList<Option>;
  #hasMoved = false;

  constructor(
    private readonly title: Span[],
    options: readonly Option[],
    private readonly onEscape: () => void,
    private readonly hint: string,
  ) {
    this.#list = new SelectList(options);
  }

  /** Typed text goes to the composer, and so does the Enter that follows it. */
  claim(input: Input, action: Action | undefined, hasDraft: boolean): Claim {
    if (action === "up" || action === "down" || action === "escape") return "yes";
    if (action === "send") return !hasDraft || this.#hasMoved ? "yes" : "no";
    const option = this.#optionFor(input);
    this.#hasMoved = false;
    return !option ? "no" : hasDraft || option.isPersistent ? "if alone" : "yes";
  }

  handle(input: Input, action: Action | undefined): void {
    const list = this.#list;
    this.#hasMoved = action === "up" || action === "down";
    if (action === "up" || action === "down") list.move(action === "up" ? -1 : 1);
    else if (action === "send") list.chosen?.pick();
    else if (action === "escape") this.onEscape();
    else this.#optionFor(input)?.pick();
  }

  frame(width: number, height: number): Frame {
    const list = this.#list;
    const options = list.rows(width, Math.max(2, Math.min(list.items.length, height - 3)), ({ key = " " }) => key);
    // A truncated option is repeated in full, so that the user can read it before choosing.
    const chosen = [list.chosen?.label, list.chosen?.detail].filter(Boolean).join(": ");
    const isCut = options.some(({ spans }) => spans[0]?.text === "❯ " && spans.at(-1)?.text === "…") ||
      textWidth(chosen) > width - 4;
    const whole = isCut ? wrap([span(chosen, "dim")], width).slice(0, 4) : [];
    const below: Row[] = [...whole, { spans: clipped([span(this.hint, "dim")], width) }];
    const title = wrap(this.title, width).slice(-Math.max(1, height - options.length - below.length));
    return { rows: [...title, ...options, ...below] };
  }

  #optionFor(input: Input): Option | undefined {
    return input.kind === "text" ? this.#list.items.find(({ key }) => key === input.text.toLowerCase()) : undefined;
  }
}
