import { containsKey } from "../../protocol/key_redaction.ts";
import type { Action } from "../keys.ts";
import { SelectList } from "../list.ts";
import type { Input } from "../terminal/input.ts";
import type { Frame } from "../terminal/tty.ts";
import { clipped, prefixed, type Row, row, span } from "../text/row.ts";
import { type Sources, suggest, type Suggestion } from "./completion.ts";
import { Draft } from "./draft.ts";
import { movedBy, placeOf, stretchesOf } from "./draft_rows.ts";

const MARK_WIDTH = 2;

/** Where the prompt is written: a draft, the earlier prompts, and a dropdown of completions. */
export class Composer {
  readonly draft = new Draft();
  /** The newest first. */
  history: string[] = [];
  /** Which of those is shown, and the draft that waits behind it. */
  #recalled: { index: number; stash: string } | undefined;
  #dropdown: { from: number; list: SelectList<Suggestion> } | undefined;
  #dismissedAt: string | undefined;
  #width = 80;
  #firstRow = 0;

  constructor(private readonly sources: Sources, private readonly onSend: (text: string) => void) {}

  /** False if the input is not for the composer. */
  take(input: Input, action: Action | undefined): boolean {
    if (this.#dropdown && this.#steerDropdown(action)) return true;
    const { draft } = this;
    if (input.kind === "text") draft.insert(input.text);
    else if (input.kind === "paste") draft.paste(input.text);
    else if (action === "newLine") draft.insert("\n");
    else if (action === "up" || action === "down") this.#moveOrRecall(action === "up" ? -1 : 1);
    else if (action === "send") this.#send();
    else if (action !== "complete" && !draft.edit(action)) return false;
    if (input.kind === "paste" || action === "up" || action === "down") this.#dismissedAt = draft.text;
    this.refresh();
    return true;
  }

  /** Empties the draft into the history, and gives its text. */
  putAside(): string {
    const text = this.draft.whole.trimEnd().replace(/^\s*\n/, "");
    if (text && !containsKey(text)) this.history = [text, ...this.history.filter((earlier) => earlier !== text)];
    this.set("");
    return text;
  }

  set(text: string): void {
    this.draft.set(text);
    this.#recalled = undefined;
    this.#dismissedAt = text;
    this.refresh();
  }

  /** Looks for completions again. */
  refresh(): void {
    const { text, cursor } = this.draft;
    if (text !== this.#dismissedAt) this.#dismissedAt = undefined;
    const found = this.#dismissedAt === undefined ? suggest(text.slice(0, cursor), this.sources) : undefined;
    this.#dropdown = found?.suggestions.length
      ? { from: found.from, list: new SelectList(found.suggestions) }
      : undefined;
  }

  /** With no `placeholder`, something else has the keys. */
  frame(width: number, height: number, placeholder: string | undefined): Required<Frame> {
    const { text, cursor } = this.draft;
    const stretches = stretchesOf(text, this.#width = width - MARK_WIDTH - 1);
    const { x, y } = placeOf(text, cursor, stretches);
    const first = this.#firstRow = Math.max(0, Math.min(this.#firstRow, y, stretches.length - height), y - height + 1);
    const lines = text
      ? stretches.slice(first, first + height).map(({ from, to }) => row(span(text.slice(from, to))))
      : [{ spans: clipped([span(placeholder ?? "", "dim")], this.#width) }];
    const mark = first || !placeholder
      ? span(first ? "↑ " : "› ", "dim")
      : span("❯ ", { role: text.startsWith("!") ? "warn" : "accent", bold: true });
    return { rows: prefixed(lines, mark), cursor: { x: Math.min(x + MARK_WIDTH, width - 1), y: y - first } };
  }

  dropdownRows(width: number, height: number): Row[] {
    return this.#dropdown?.list.rows(width, height) ?? [];
  }

  #steerDropdown(action: Action | undefined): boolean {
    const { from = 0, list } = this.#dropdown ?? {};
    const chosen = list?.chosen;
    if (!chosen) return false;
    if (action === "up" || action === "down") list.move(action === "up" ? -1 : 1);
    else if (action === "escape") [this.#dropdown, this.#dismissedAt] = [undefined, this.draft.text];
    else if (action === "complete" || action === "send") {
      const isTyped = this.draft.text.slice(from, this.draft.cursor) === chosen.text.trimEnd();
      this.draft.replace(from, this.draft.cursor, chosen.text);
      if (action === "send" && (chosen.runs ?? isTyped)) this.#send();
      this.refresh();
    } else return false;
    return true;
  }

  #moveOrRecall(rows: 1 | -1): void {
    const { draft } = this;
    const moved = movedBy(rows, draft.text, draft.cursor, stretchesOf(draft.text, this.#width));
    if (moved !== undefined) return void (draft.cursor = moved);
    const { index = -1, stash = draft.text } = this.#recalled ?? {};
    const next = index - rows;
    if (next < -1 || next >= this.history.length) return;
    draft.set(this.history[next] ?? stash);
    this.#recalled = next < 0 ? undefined : { index: next, stash };
  }

  #send(): void {
    const { draft } = this;
    // For terminals that cannot tell Shift+Enter from Enter.
    if (draft.text[draft.cursor - 1] === "\\") return draft.replace(draft.cursor - 1, draft.cursor, "\n");
    if (draft.text.trim()) this.onSend(this.putAside());
  }
}
