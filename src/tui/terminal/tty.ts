import { writeAll } from "../../platform/files.ts";
import { hangUp, suspend } from "../../platform/terminal.ts";
import { tryOrUndefined } from "../../util/attempt.ts";
import { startTimer } from "../../util/time.ts";
import type { Row, Style } from "../text/row.ts";
import type { Look } from "../theme.ts";
import type { Canvas } from "./canvas.ts";
import { type Input, InputDecoder } from "./input.ts";

export interface Frame {
  rows: Row[];
  cursor?: { x: number; y: number };
}

export interface TtyListener {
  input(input: Input): void;
  /** The screen is empty, and perhaps of another size. */
  cleared(): void;
}

// The other screen, no wrapping at the edge, marked pastes, and keys with their modifiers.
const TAKE = "\x1b[?1049h\x1b[?7l\x1b[?2004h\x1b[>1u\x1b[>4;1m";
const MOUSE_ON = "\x1b[?1002h\x1b[?1006h";
const MOUSE_OFF = "\x1b[?1006l\x1b[?1002l";
const GIVE_BACK = `${MOUSE_OFF}\x1b[>4m\x1b[<u\x1b[?2004l\x1b[?7h\x1b[m\x1b[?1049l\x1b[?25h`;
const ESCAPE_MS = 25;
const RESIZE_MS = 30;

/** The terminal, while kolk has all of it. */
export class Tty {
  size = { columns: 80, rows: 24 };
  #isTaken = false;
  #hasMouse = true;
  #cursor = "";
  #away: Promise<unknown> | undefined;
  #stopResize: (() => void) | undefined;

  constructor(private readonly canvas: Canvas, private readonly listener: TtyListener) {}

  /** Another program has the terminal. */
  get isAway(): boolean {
    return this.#away !== undefined;
  }

  start(): void {
    addEventListener("unload", () => this.giveBack());
    Deno.addSignalListener("SIGWINCH", () => {
      this.#stopResize?.();
      this.#stopResize = startTimer(RESIZE_MS, () => this.clear());
    });
    this.#take();
    void this.#read();
  }

  /** It may be called any number of times, and from a crash. */
  giveBack(): void {
    if (!this.#isTaken) return;
    this.write(GIVE_BACK);
    this.#isTaken = false;
    tryOrUndefined(() => Deno.stdin.setRaw(false));
  }

  suspend(): void {
    this.giveBack();
    suspend();
    this.#take();
  }

  /** It must be called from a key, since only then is no read of the keyboard under way. */
  lend<T>(work: () => Promise<T>): Promise<T> {
    this.giveBack();
    const done = work().finally(() => {
      this.#away = undefined;
      this.#take();
    });
    this.#away = done.catch(() => {});
    return done;
  }

  /** Gives whether kolk has the mouse now. */
  toggleMouse(): boolean {
    this.#hasMouse = !this.#hasMouse;
    this.write(this.#hasMouse ? MOUSE_ON : MOUSE_OFF);
    return this.#hasMouse;
  }

  clear(): void {
    if (!this.#isTaken) return;
    const { columns = 0, rows = 0 } = tryOrUndefined(() => Deno.consoleSize()) ?? {};
    this.size = { columns: columns || 80, rows: rows || 24 };
    this.canvas.clear(this.size.columns, this.size.rows);
    this.listener.cleared();
  }

  /** In one synchronised write, and with none if nothing has changed. */
  show({ rows, cursor }: Frame, look: (style: Style) => Look): void {
    if (!this.#isTaken) return;
    const cells = this.canvas.paint(rows, look);
    const place = cursor ? `\x1b[${cursor.y + 1};${cursor.x + 1}H\x1b[?25h` : "\x1b[?25l";
    if (cells || place !== this.#cursor) this.write(`\x1b[?2026h${cells && "\x1b[?25l"}${cells}${place}\x1b[?2026l`);
    this.#cursor = place;
  }

  write(text: string): void {
    // Reading reports a terminal that is gone.
    if (this.#isTaken) tryOrUndefined(() => writeAll(Deno.stdout, new TextEncoder().encode(text)));
  }

  #take(): void {
    tryOrUndefined(() => Deno.stdin.setRaw(true));
    this.#isTaken = true;
    this.write(TAKE + (this.#hasMouse ? MOUSE_ON : ""));
    this.clear();
  }

  async #read(): Promise<void> {
    const [buffer, text, decoder] = [new Uint8Array(65_536), new TextDecoder(), new InputDecoder()];
    const pass = (inputs: Input[]): void => inputs.forEach((input) => this.listener.input(input));
    let stopWaiting: (() => void) | undefined;
    for (let count; (count = await Deno.stdin.read(buffer).catch(() => null)) !== null;) {
      stopWaiting?.();
      pass(decoder.decode(text.decode(buffer.subarray(0, count), { stream: true }), performance.now()));
      if (decoder.isWaiting) stopWaiting = startTimer(ESCAPE_MS, () => pass(decoder.flush()));
      await this.#away;
    }
    hangUp();
  }
}
