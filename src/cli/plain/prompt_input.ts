import { containsKey, redactKeys } from "../../protocol/key_redaction.ts";
import type { Action } from "../../tui/keybindings.ts";
import type { Input } from "../../tui/terminal/input_decoder.ts";
import type { Terminal } from "../terminal.ts";
import type { Keyboard } from "./keyboard.ts";
import { LineEditor } from "./line_editor.ts";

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
    this.close = keyboard.listen((input, action) => this.#press(input, action));
  }

  /** Returns undefined when the user exits. */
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

  #press(input: Input, action: Action | undefined): void {
    const leaves = !this.#editor.text && (action === "interrupt" || action === "deleteOrQuit");
    if (this.#deliver && leaves) return this.#resolve(undefined);
    if (action === "interrupt") return this.#deliver ? this.#editor.clear() : this.#interrupt();
    this.#editor.handle(input, action);
    this.#terminal.setFooter(this.#deliver || this.#editor.text ? this.#editor : undefined);
  }

  #enter(line: string): void {
    if (!line.trim()) return;
    if (this.#deliver) return this.#resolve(line);
    this.#queued.push(line);
    this.#terminal.note("  (Queued until this turn ends.)", "dim");
  }

  #resolve(prompt: string | undefined): void {
    this.#terminal.setFooter(undefined);
    this.#deliver?.(prompt);
    this.#deliver = undefined;
  }

  /** After an interrupt the next turn should not start by itself, so queued lines return to the editor. */
  #interrupt(): void {
    const lines = [...this.#queued.splice(0), this.#editor.text].filter((line) => line && !containsKey(line));
    this.#editor.clear();
    this.#editor.insert(lines.join("\n"));
    this.onInterrupt();
  }
}
