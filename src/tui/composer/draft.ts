import type { PromptAttachment } from "../../protocol/commands.ts";
import type { Action } from "../keybindings.ts";

/** A paste that is longer than either of these is folded into a label. */
const LONG_PASTE = { lines: 8, characters: 1000 };
const MAX_UNDOS = 200;

/** An editable text buffer with readline's key bindings. */
export class Draft {
  text = "";
  cursor = 0;
  #killed = "";
  #undos: { text: string; cursor: number }[] = [];
  readonly #pastes = new Map<string, string>();
  readonly #images = new Map<string, PromptAttachment>();

  /** The text with its folded pastes expanded. */
  get expanded(): string {
    return this.text.replace(/\[Paste \d+: [^\]]*\]/g, (label) => this.#pastes.get(label) ?? label);
  }

  set(text: string): void {
    this.replace(0, this.text.length, text);
  }

  insert(text: string): void {
    this.replace(this.cursor, this.cursor, text);
  }

  paste(pasted: string): void {
    const text = pasted.replace(/\r\n?/g, "\n");
    const lines = text.trimEnd().split("\n").length;
    if (lines <= LONG_PASTE.lines && text.length <= LONG_PASTE.characters) return this.insert(text);
    const label = `[Paste ${this.#pastes.size + 1}: ${lines > 1 ? `${lines} lines` : `${text.length} characters`}]`;
    this.#pastes.set(label, text);
    this.insert(label);
  }

  /** Inserts a label that stands for an image. */
  attach(name: string, image: string): void {
    const source = `Image ${this.#images.size + 1}${name && `: ${name}`}`;
    this.#images.set(`[${source}]`, { source, image });
    this.insert(`[${source}] `);
  }

  /** Returns the images whose labels are in a text that came from this draft. */
  imagesIn(text: string): PromptAttachment[] {
    return [...this.#images].filter(([label]) => text.includes(label)).map(([, image]) => image);
  }

  replace(from: number, to: number, text: string): void {
    // The letters of one word are undone together.
    const goesOn = from === to && /^\S$/.test(text) && /\S/.test(this.text.charAt(from - 1));
    if (!goesOn) this.#undos = [...this.#undos.slice(-MAX_UNDOS), { text: this.text, cursor: this.cursor }];
    this.text = this.text.slice(0, from) + text + this.text.slice(to);
    this.cursor = from + text.length;
  }

  /** Returns false if the action is not an edit. */
  edit(action: Action | undefined): boolean {
    const { text, cursor } = this;
    const [before, after] = [text.slice(0, cursor), text.slice(cursor)];
    const lineStart = before.lastIndexOf("\n") + 1;
    const lineEnd = cursor + after.search(/\n|$/);
    const back = (pattern: RegExp): number => cursor - (pattern.exec(before.slice(-500))?.[0].length ?? 0);
    const wordLeft = (): number => back(/[\p{L}\p{N}_]*[^\p{L}\p{N}_]*$/u);
    const wordRight = (): number => cursor + (/^[^\p{L}\p{N}_]*[\p{L}\p{N}_]*/u.exec(after)?.[0].length ?? 0);
    const edits: Partial<Record<Action, () => void>> = {
      left: () => this.cursor = this.#previous(),
      right: () => this.cursor = this.#next(),
      wordLeft: () => this.cursor = wordLeft(),
      wordRight: () => this.cursor = wordRight(),
      lineStart: () => this.cursor = lineStart,
      lineEnd: () => this.cursor = lineEnd,
      backspace: () => this.replace(this.#previous(), cursor, ""),
      delete: () => this.replace(cursor, this.#next(), ""),
      deleteOrQuit: () => this.replace(cursor, this.#next(), ""),
      killToStart: () => this.#kill(cursor === lineStart ? this.#previous() : lineStart, cursor),
      killToEnd: () => this.#kill(cursor, cursor === lineEnd ? this.#next() : lineEnd),
      killArgument: () => this.#kill(Math.min(back(/\S*\s*$/), this.#previous()), cursor),
      killWordLeft: () => this.#kill(Math.min(wordLeft(), this.#previous()), cursor),
      killWordRight: () => this.#kill(cursor, wordRight()),
      yank: () => this.insert(this.#killed),
      transpose: () => this.#transpose(cursor === lineEnd),
      undo: () => Object.assign(this, this.#undos.pop()),
    };
    const edit = action && edits[action];
    edit?.();
    return edit !== undefined;
  }

  #kill(from: number, to: number): void {
    if (from < to) this.#killed = this.text.slice(from, to);
    this.replace(from, to, "");
  }

  #transpose(atEnd: boolean): void {
    if (atEnd) this.cursor = this.#previous();
    const { text, cursor } = this;
    const [from, to] = [this.#previous(), this.#next()];
    this.replace(from, to, text.slice(cursor, to) + text.slice(from, cursor));
  }

  /** A label, and a letter with its accents, each count as one. */
  #previous(): number {
    const before = this.text.slice(0, this.cursor);
    const label = [...this.#pastes.keys(), ...this.#images.keys()].find((known) => before.endsWith(known));
    return this.cursor - (label ?? graphemesOf(before.slice(-32)).at(-1) ?? "").length;
  }

  #next(): number {
    const after = this.text.slice(this.cursor);
    const label = [...this.#pastes.keys(), ...this.#images.keys()].find((known) => after.startsWith(known));
    return this.cursor + (label ?? graphemesOf(after.slice(0, 32))[0] ?? "").length;
  }
}

function graphemesOf(text: string): string[] {
  return /^[ -~]*$/.test(text) ? [...text] : [...new Intl.Segmenter().segment(text)].map(({ segment }) => segment);
}
