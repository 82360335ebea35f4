import { containsKey } from "../../protocol/key_redaction.ts";
import type { CommandHelp } from "../../session/client.ts";
import type { Action } from "../keybindings.ts";
import { fuzzy, type Item, SelectList } from "../select_list.ts";
import type { Input } from "../terminal/input_decoder.ts";
import type { Frame } from "../terminal/tty.ts";
import { clipped, prefixed, type Row, row, span } from "../text/row.ts";
import { Draft } from "./draft.ts";
import { cursorPosition, movedBy, rowRanges } from "./draft_rows.ts";
import { Vim } from "./vim.ts";

const MARK_WIDTH = 2;
const GROUP_WIDTH = 13;

/** The prompt editor, with its history and a dropdown of completions. */
export class Composer {
  readonly draft = new Draft();
  /** The newest first. */
  history: string[] = [];
  /** The history entry that is shown, and the draft that it temporarily replaces. */
  #recalled: { index: number; stash: string } | undefined;
  #dropdown: { from: number; list: SelectList<Suggestion> } | undefined;
  #isListing = false;
  #vim: Vim | undefined;
  #dismissedAt: string | undefined;
  #width = 80;
  #firstRow = 0;
  #offered: string | undefined;

  constructor(private readonly sources: CompletionSources, private readonly onSend: (text: string) => void) {}

  get usesVim(): boolean {
    return this.#vim !== undefined;
  }

  set usesVim(isOn: boolean) {
    this.#vim = isOn ? new Vim(this.draft, (by) => this.#moveOrRecall(by)) : undefined;
  }

  get isInNormalMode(): boolean {
    return this.#vim?.isNormal ?? false;
  }

  get isCompleting(): boolean {
    return this.#dropdown !== undefined;
  }

  /** Returns false if the input is not for the composer. */
  handle(input: Input, action: Action | undefined): boolean {
    if (this.#dropdown && this.#handleDropdownKey(action)) return true;
    const { draft } = this;
    if (input.kind === "text" && input.text.startsWith("/") && draft.text === this.#offered) this.stash();
    if (input.kind !== "mouse") this.#offered = undefined;
    if (action === "escape") return this.#vim?.escape() ?? false;
    if (input.kind === "text" && this.#vim?.isNormal) this.#vim.type(input.text);
    else if (input.kind === "text") draft.insert(input.text);
    else if (input.kind === "paste") draft.paste(input.text);
    else if (action === "newLine") draft.insert("\n");
    else if (action === "up" || action === "down") this.#moveOrRecall(action === "up" ? -1 : 1);
    else if (action === "send") this.#send();
    else if (action !== "complete" && !draft.edit(action)) return false;
    if (input.kind === "paste" || action === "up" || action === "down") this.#dismissedAt = draft.text;
    this.refresh();
    return true;
  }

  /** Empties the draft into the history, and returns its text. */
  stash(): string {
    const text = this.draft.expanded.trimEnd().replace(/^\s*\n/, "");
    if (text && !containsKey(text)) this.history = [text, ...this.history.filter((earlier) => earlier !== text)];
    this.set("");
    return text;
  }

  /** Replaces the draft with an earlier prompt, which makes way if the user starts a command instead of editing it. */
  offer(text: string): void {
    this.stash();
    this.set(text);
    this.#offered = this.draft.text;
  }

  set(text: string): void {
    this.draft.set(text);
    if (this.#vim) this.#vim.isNormal = false;
    this.#recalled = undefined;
    this.#dismissedAt = text;
    this.refresh();
  }

  /** Looks for completions again. */
  refresh(): void {
    const { text, cursor } = this.draft;
    if (text !== this.#dismissedAt) this.#dismissedAt = undefined;
    const isWanted = this.#dismissedAt === undefined && !this.isInNormalMode;
    const found = isWanted ? suggest(text.slice(0, cursor), this.sources) : undefined;
    this.#isListing = found?.isListing ?? false;
    this.#dropdown = found?.suggestions.length
      ? { from: found.from, list: new SelectList(found.suggestions) }
      : undefined;
  }

  /** An undefined `placeholder` means that a dialog has the focus. */
  frame(width: number, height: number, placeholder: string | undefined): Required<Frame> {
    const { text, cursor } = this.draft;
    const ranges = rowRanges(text, this.#width = width - MARK_WIDTH - 1);
    const { x, y } = cursorPosition(text, cursor, ranges);
    const first = this.#firstRow = Math.max(0, Math.min(this.#firstRow, y, ranges.length - height), y - height + 1);
    const lines = text
      ? ranges.slice(first, first + height).map(({ from, to }) => row(span(text.slice(from, to))))
      : [{ spans: clipped([span(placeholder ?? "", "dim")], this.#width) }];
    const mark = first || !placeholder
      ? span(first ? "↑ " : "› ", "dim")
      : span("❯ ", { role: text.startsWith("!") ? "warn" : "accent", bold: true });
    return { rows: prefixed(lines, mark), cursor: { x: Math.min(x + MARK_WIDTH, width - 1), y: y - first } };
  }

  dropdownRows(width: number, height: number): Row[] {
    return this.#dropdown?.list.rows(width, height) ??
      (this.#isListing ? [row(span("  listing the files…", "dim"))] : []);
  }

  #handleDropdownKey(action: Action | undefined): boolean {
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
    const moved = movedBy(rows, draft.text, draft.cursor, rowRanges(draft.text, this.#width));
    if (moved !== undefined) return void (draft.cursor = moved);
    const { index = -1, stash = draft.text } = this.#recalled ?? {};
    const next = index - rows;
    if (next < -1 || next >= this.history.length) return;
    draft.set(this.history[next] ?? stash);
    this.#recalled = next < 0 ? undefined : { index: next, stash };
  }

  #send(): void {
    const { draft } = this;
    // A trailing backslash inserts a newline, for terminals that cannot tell Shift+Enter from Enter.
    if (draft.text[draft.cursor - 1] === "\\") return draft.replace(draft.cursor - 1, draft.cursor, "\n");
    if (draft.text.trim()) this.onSend(this.stash());
  }
}

interface Suggestion extends Item {
  /** The text that replaces the word being typed. */
  text: string;
  /** Whether this is a complete command that Enter may run immediately. */
  runs?: boolean;
}

interface CompletionSources {
  commands(): readonly CommandHelp[];
  /** Returns undefined until the files have been listed. */
  files(): readonly Item[] | undefined;
}

/** Returns the completions for the text before the cursor, and the start of the word that they replace. */
function suggest(
  before: string,
  sources: CompletionSources,
): { from: number; suggestions: Suggestion[]; isListing?: boolean } {
  const [, name] = /^\/([\p{L}\p{N}_:.-]*)$/u.exec(before) ?? [];
  if (name !== undefined) {
    const commands = sources.commands().filter(({ group }) => group || name).map((
      { name: command, usage = "", summary, group },
    ) => ({
      label: `/${command}`,
      detail: name ? summary : `${group?.padEnd(GROUP_WIDTH)}${summary}`,
      text: `/${command} `,
      runs: !usage.startsWith("<"),
    }));
    const starting = commands.filter(({ label }) => label.startsWith(before.toLowerCase()));
    const exact = commands.filter(({ label }) => label === before.toLowerCase());
    return { from: 0, suggestions: [...new Set([...exact, ...starting, ...fuzzy(name, commands)])] };
  }
  const [, path] = /(?<![^\s(])@([^\s@]*)$/.exec(before.slice(-300)) ?? [];
  if (path === undefined) return { from: 0, suggestions: [] };
  const files = sources.files();
  const suggestions = fuzzy(path, files ?? [], 50).map(({ label }) => ({
    label,
    text: /\s/.test(label) ? `@"${label}" ` : `@${label} `,
  }));
  return { from: before.length - path.length - 1, suggestions, isListing: !files };
}
