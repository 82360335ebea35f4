import type { Action } from "../keys.ts";
import type { Input } from "../terminal/input.ts";
import type { Frame } from "../terminal/tty.ts";
import type { Draft } from "../composer/draft.ts";
import { clipped, columns, type Row, span, textWidth } from "../text/row.ts";

/** Whether a key is for a dialog. `if alone` is for a letter that may as well be the start of a word. */
export type Claim = "yes" | "no" | "if alone";

/** Something to answer. It stands above the composer. */
export interface Dialog {
  /** It does not wait for the keyboard to be quiet, since what it is to get must not land in the composer. */
  readonly takesAtOnce?: boolean;
  /** Without it, the dialog has every key. */
  claim?(input: Input, action: Action | undefined, hasDraft: boolean): Claim;
  take(input: Input, action: Action | undefined): void;
  frame(width: number, height: number): Frame;
}

/** Edits a draft of one line. False if the input is no edit. */
export function editLine(draft: Draft, input: Input, action: Action | undefined): boolean {
  if (input.kind !== "text" && input.kind !== "paste") return draft.edit(action);
  draft.insert(input.text.replace(/\s*[\r\n]\s*/g, " "));
  return true;
}

/** A labelled line of input that scrolls sideways, and the cursor's column. */
export function lineRow(label: string, { text, cursor }: Draft, width: number): { row: Row; x: number } {
  const start = textWidth(label);
  const at = textWidth(span(text.slice(0, cursor)).text);
  const hidden = Math.max(0, start + at - width + 2);
  return {
    row: { spans: clipped([span(label, "dim"), ...columns([span(text)], hidden)], width) },
    x: start + at - hidden,
  };
}
