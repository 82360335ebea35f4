import process from "node:process";
import { hangUp, suspend } from "../../platform/terminal.ts";
import { type Action, Keymap } from "../../tui/keybindings.ts";
import { type Input, inputReader } from "../../tui/terminal/input_decoder.ts";
import type { Terminal } from "../terminal.ts";

const KEYMAP = new Keymap();

const MARK_PASTES = "\x1b[?2004h";
const RESTORE_MODES = "\x1b[?2004l\x1b[?25h";

/** `passOn` hands the input to the previous listener. */
export type KeyListener = (input: Input, action: Action | undefined, passOn: () => void) => void;

/** Reads keys in the line mode. The terminal is raw while there are listeners, and the newest one gets the keys. */
export class Keyboard {
  #listeners: KeyListener[] = [];
  #midSentence = false;
  readonly #decode = inputReader((input) => this.#press(input));

  constructor(readonly terminal: Terminal) {}

  /** Whether text has been typed since the last Enter. */
  get midSentence(): boolean {
    return this.#midSentence;
  }

  /** Returns a function that stops listening. */
  listen(listener: KeyListener): () => void {
    if (this.#listeners.push(listener) === 1) this.#attach();
    return () => {
      this.#listeners = this.#listeners.filter((other) => other !== listener);
      if (!this.#listeners.length) this.#detach();
    };
  }

  /** Releases the terminal to another program. Returns a function that reacquires it. */
  release(): () => void {
    this.#detach();
    return () => this.#attach();
  }

  #attach(): void {
    this.#takeTerminal();
    process.stdin.setEncoding("utf8").on("data", this.#decode).on("end", hangUp).on("error", hangUp).resume();
    addEventListener("unload", this.#leaveTerminal);
  }

  #detach(): void {
    removeEventListener("unload", this.#leaveTerminal);
    process.stdin.pause().off("data", this.#decode);
    this.#leaveTerminal();
    process.stdin.off("end", hangUp).off("error", hangUp);
  }

  #press(input: Input): void {
    const bound = KEYMAP.actionOf(input);
    // An Enter that was typed before raw mode began arrives as Ctrl+J.
    const action = bound === "newLine" ? "send" : bound;
    if (action === "suspend") return this.#suspend();
    if (input.kind !== "key") this.#midSentence = true;
    else if (action === "send" || input.name.startsWith("ctrl+")) this.#midSentence = false;
    const listeners = this.#listeners;
    const offer = (index: number): void => listeners[index]?.(input, action, () => offer(index - 1));
    offer(listeners.length - 1);
  }

  #suspend(): void {
    this.terminal.endLine();
    this.terminal.aboveFooter(() => {
      this.#leaveTerminal();
      suspend();
      this.#takeTerminal();
    });
  }

  #takeTerminal(): void {
    setRawMode(true);
    this.terminal.draw(MARK_PASTES);
  }

  readonly #leaveTerminal = (): void => {
    this.terminal.draw(RESTORE_MODES);
    setRawMode(false);
  };
}

function setRawMode(raw: boolean): void {
  try {
    process.stdin.setRawMode(raw);
  } catch {
    // The terminal is gone, and the next read will report that.
  }
}
