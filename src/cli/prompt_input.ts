import { containsKey, redactKeys } from "../protocol/key_redaction.ts";
import { isControl, type Key } from "./key_decoder.ts";
import type { Keyboard } from "./keyboard.ts";
import { LineEditor } from "./line_editor.ts";
import type { Terminal } from "./terminal.ts";

/** Reads the prompts of a session. Lines that are entered during a turn wait for its end. */
export class PromptInput {
  readonly #terminal: Terminal;
  readonly #editor: LineEditor;
  readonly #queued: string[] = [];
  readonly close: () => void;
  #deliver: ((prompt: string | undefined) => void) | undefined;

  constructor(keyboard: Keyboard, private readonly onInterrupt: () => void) {
    this.#terminal = keyboard.terminal;
    this.#editor = new LineEditor(keyboard.terminal, "> ", (line) => this.#enter(line));
    this.close = keyboard.listen((key) => this.#press(key));
  }

  /** Undefined when the user leaves. */
  async next(): Promise<string | undefined> {
    const queued = this.#queued.shift();
    if (queued !== undefined) {
      this.#terminal.note(`> ${redactKeys(queued)}`);
      return queued;
    }
    this.#terminal.endLine();
    this.#terminal.setFooter(this.#editor);
    return await new Promise((resolve) => this.#deliver = resolve);
  }

  #press(key: Key): void {
    const leaves = !this.#editor.text && (isControl(key, "c") || isControl(key, "d"));
    if (this.#deliver && leaves) return this.#hand(undefined);
    if (isControl(key, "c")) return this.#deliver ? this.#editor.clear() : this.#interrupt();
    this.#editor.press(key);
    this.#terminal.setFooter(this.#deliver || this.#editor.text ? this.#editor : undefined);
  }

  #enter(line: string): void {
    if (!line.trim()) return;
    if (this.#deliver) return this.#hand(line);
    this.#queued.push(line);
    this.#terminal.note("  (Queued: it is sent when this turn ends.)", "dim");
  }

  #hand(prompt: string | undefined): void {
    this.#terminal.setFooter(undefined);
    this.#deliver?.(prompt);
    this.#deliver = undefined;
  }

  /** Whoever stops a turn does not want the next one to start by itself, so queued lines go back to the editor. */
  #interrupt(): void {
    const lines = [...this.#queued.splice(0), this.#editor.text].filter((line) => line && !containsKey(line));
    this.#editor.clear();
    this.#editor.insert(lines.join("\n"));
    this.onInterrupt();
  }
}
