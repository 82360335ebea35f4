import type { Draft } from "../composer/draft.ts";
import type { Action } from "../keybindings.ts";
import type { Input } from "../terminal/input_decoder.ts";
import type { Frame } from "../terminal/tty.ts";
import { clipped, columns, type Row, span, textWidth } from "../text/row.ts";

/** Whether a key is for a dialog. `if alone` is for a letter that may as well be the start of a word. */
export type Claim = "yes" | "no" | "if alone";

/** A prompt for the user, shown above the composer. */
export interface Dialog {
  /** Takes keys without waiting for a pause in typing, because its input must never reach the composer. */
  readonly skipsTypingGuard?: boolean;
  /** If this is omitted, the dialog gets every key. */
  claim?(input: Input, action: Action | undefined, hasDraft: boolean): Claim;
  handle(input: Input, action: Action | undefined): void;
  frame(width: number, height: number): Frame;
}

/** Edits a single-line draft. Returns false if the input is not an edit. */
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

/** An approval or a question that the session waits on. */
export interface OpenQuestion {
  id: string;
  dialog: Dialog;
  /** Dismisses the question when the user sends text instead. Returns true if the text was used as the answer. */
  dismissWith(words: string): boolean;
}

/** Queues the open questions and shows one at a time. A turn and a slash command can both be asking. */
export class DialogQueue {
  #all: OpenQuestion[] = [];

  /** `onShown` is called whenever a different question is shown. */
  constructor(private readonly onShown: () => void) {}

  /** The newest question, except that a secret being typed never loses the focus. */
  get shown(): OpenQuestion | undefined {
    return this.#all.find(({ dialog }) => dialog.skipsTypingGuard) ?? this.#all.at(-1);
  }

  add(question: OpenQuestion): void {
    this.#set([...this.#all, question]);
  }

  remove(id: string): void {
    this.#set(this.#all.filter((question) => question.id !== id));
  }

  #set(all: OpenQuestion[]): void {
    const before = this.shown;
    this.#all = all;
    if (this.shown && this.shown !== before) this.onShown();
  }
}
