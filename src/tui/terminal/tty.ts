import { writeAll } from "../../platform/files.ts";
import { hangUp, suspend } from "../../platform/terminal.ts";
import { tryOrUndefined } from "../../util/attempt.ts";
import { startTimer } from "../../util/time.ts";
import type { Row, Style } from "../text/row.ts";
import type { CellStyle } from "../theme.ts";
import type { Canvas } from "./canvas.ts";
import { type Input, inputReader } from "./input_decoder.ts";

export interface Frame {
  rows: Row[];
  cursor?: { x: number; y: number };
}

export interface TtyListener {
  input(input: Input): void;
  /** Called after the screen has been cleared, and possibly resized. */
  cleared(): void;
}

// Enables the alternate screen, bracketed paste and key modifiers, and disables line wrapping.
const ENTER_MODES = "\x1b[?1049h\x1b[?7l\x1b[?2004h\x1b[>1u\x1b[>4;1m";
const MOUSE_ON = "\x1b[?1002h\x1b[?1006h";
const MOUSE_OFF = "\x1b[?1006l\x1b[?1002l";
const RESTORE_MODES = `${MOUSE_OFF}\x1b[>4m\x1b[<u\x1b[?2004l\x1b[?7h\x1b[m\x1b[?1049l\x1b[?25h`;
const RESIZE_MS = 30;

/** Controls the terminal in the full screen: raw mode, input, resizing and output. */
export class Tty {
  size = { columns: 80, rows: 24 };
  #isAcquired = false;
  #hasMouse = true;
  #cursor = "";
  #handedOver: Promise<unknown> | undefined;
  #stopResize: (() => void) | undefined;

  constructor(private readonly canvas: Canvas, private readonly listener: TtyListener) {}

  /** Whether another program has the terminal. */
  get isSuspended(): boolean {
    return this.#handedOver !== undefined;
  }

  start(): void {
    addEventListener("unload", () => this.restore());
    Deno.addSignalListener("SIGWINCH", () => {
      this.#stopResize?.();
      this.#stopResize = startTimer(RESIZE_MS, () => this.clear());
    });
    this.#acquire();
    void this.#read();
  }

  /** Safe to call repeatedly, and during a crash. */
  restore(): void {
    if (!this.#isAcquired) return;
    this.write(RESTORE_MODES);
    this.#isAcquired = false;
    tryOrUndefined(() => Deno.stdin.setRaw(false));
  }

  suspend(): void {
    this.restore();
    suspend();
    this.#acquire();
  }

  /** Must be called from a key handler, because only then is no read of stdin pending. */
  handOver<T>(work: () => Promise<T>): Promise<T> {
    this.restore();
    const done = work().finally(() => {
      this.#handedOver = undefined;
      this.#acquire();
    });
    this.#handedOver = done.catch(() => {});
    return done;
  }

  /** Returns whether the mouse is now captured. */
  toggleMouse(): boolean {
    this.#hasMouse = !this.#hasMouse;
    this.write(this.#hasMouse ? MOUSE_ON : MOUSE_OFF);
    return this.#hasMouse;
  }

  clear(): void {
    if (!this.#isAcquired) return;
    const { columns = 0, rows = 0 } = tryOrUndefined(() => Deno.consoleSize()) ?? {};
    this.size = { columns: columns || 80, rows: rows || 24 };
    this.canvas.clear(this.size.columns, this.size.rows);
    this.listener.cleared();
  }

  /** Draws a frame in one synchronised write, or writes nothing if it is unchanged. */
  show({ rows, cursor }: Frame, look: (style: Style) => CellStyle): void {
    if (!this.#isAcquired) return;
    const cells = this.canvas.paint(rows, look);
    const place = cursor ? `\x1b[${cursor.y + 1};${cursor.x + 1}H\x1b[?25h` : "\x1b[?25l";
    if (cells || place !== this.#cursor) this.write(`\x1b[?2026h${cells && "\x1b[?25l"}${cells}${place}\x1b[?2026l`);
    this.#cursor = place;
  }

  write(text: string): void {
    // If the terminal is gone, the next read reports it.
    if (this.#isAcquired) tryOrUndefined(() => writeAll(Deno.stdout, new TextEncoder().encode(text)));
  }

  #acquire(): void {
    tryOrUndefined(() => Deno.stdin.setRaw(true));
    this.#isAcquired = true;
    this.write(ENTER_MODES + (this.#hasMouse ? MOUSE_ON : ""));
    this.clear();
  }

  async #read(): Promise<void> {
    const [buffer, text] = [new Uint8Array(65_536), new TextDecoder()];
    const read = inputReader((input) => this.listener.input(input));
    for (let count; (count = await Deno.stdin.read(buffer).catch(() => null)) !== null;) {
      read(text.decode(buffer.subarray(0, count), { stream: true }));
      await this.#handedOver;
    }
    hangUp();
  }
}
