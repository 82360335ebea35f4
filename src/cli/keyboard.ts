import process from "node:process";
import { hangUp, suspend } from "../platform/terminal.ts";
import { isControl, isEnter, type Key, keyDecoder } from "./key_decoder.ts";
import type { Terminal } from "./terminal.ts";

const MARK_PASTES = "\x1b[?2004h";
const RESTORE_MODES = "\x1b[?2004l\x1b[?25h";

/** `passOn` hands the key to whoever listened before. */
export type KeyListener = (key: Key, passOn: () => void) => void;

/** The only reader of the terminal. It is in raw mode while anyone listens, and the newest listener gets the keys. */
export class Keyboard {
  #listeners: KeyListener[] = [];
  #midSentence = false;
  readonly #decode = keyDecoder((key) => this.#press(key));

  constructor(readonly terminal: Terminal) {}

  /** Text has been typed since the last Enter. */
  get midSentence(): boolean {
    return this.#midSentence;
  }

  /** Gives the function that stops listening. */
  listen(listener: KeyListener): () => void {
    if (this.#listeners.push(listener) === 1) this.#attach();
    return () => {
      this.#listeners = this.#listeners.filter((other) => other !== listener);
      if (!this.#listeners.length) this.#detach();
    };
  }

  /** Leaves the terminal to another program. Gives the function that takes it back. */
  letGo(): () => void {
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

  #press(key: Key): void {
    if (isControl(key, "z")) return this.#suspend();
    if (isEnter(key) || key.ctrl) this.#midSentence = false;
    else if (key.name === "paste" || !key.sequence.startsWith("\x1b")) this.#midSentence = true;
    const listeners = this.#listeners;
    const offer = (index: number): void => listeners[index]?.(key, () => offer(index - 1));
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
    // The terminal is gone, which reading from it reports.
  }
}
