import type { Environment } from "../platform/environment.ts";
import { writeAll } from "../platform/files.ts";

const STYLES = { dim: 2, red: 31, green: 32, yellow: 33 };
export type Style = keyof typeof STYLES;

// deno-lint-ignore no-control-regex
const UNPRINTABLE = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

/** Makes control characters visible, so that text from a model or a file cannot act on the terminal or hide in it. */
export function printable(text: string): string {
  return text.replaceAll("\r\n", "\n").replace(UNPRINTABLE, (char) => `\\u{${char.charCodeAt(0).toString(16)}}`);
}

/** The process's two output streams: the answer on stdout, and everything else on stderr. */
export class Terminal {
  readonly answersOnScreen = Deno.stdout.isTerminal();
  readonly notesOnScreen = Deno.stderr.isTerminal();
  /** Called when stdout cannot be written, as when the reader of a pipe has left. */
  onAnswerLost: ((error: unknown) => void) | undefined;
  readonly #encoder = new TextEncoder();
  readonly #movesCursor: boolean;
  readonly #colours: boolean;
  #statusShown = false;
  #midLine = false;

  constructor(env: Environment) {
    this.#movesCursor = this.notesOnScreen && env.TERM !== "dumb";
    this.#colours = this.#movesCursor && !env.NO_COLOR;
  }

  /** A pipe or a file gets the text exactly as it is. */
  answer(text: string): void {
    this.status(undefined);
    try {
      writeAll(Deno.stdout, this.#encoder.encode(this.answersOnScreen ? printable(text) : text));
    } catch (error) {
      this.onAnswerLost?.(error);
    }
    if (text) this.#midLine = this.answersOnScreen && !text.endsWith("\n");
  }

  endLine(): void {
    if (this.#midLine) this.answer("\n");
  }

  note(text: string, style?: Style): void {
    this.endLine();
    this.status(undefined);
    this.#write(`${this.#styled(printable(text), style)}\n`);
  }

  /** A passing line that the next output replaces. Undefined takes it away. */
  status(text: string | undefined): void {
    if (!this.#movesCursor || this.#midLine || (!text && !this.#statusShown)) return;
    this.#write(`\r\x1b[K${text ? this.#styled(text, "dim") : ""}`);
    this.#statusShown = Boolean(text);
  }

  #styled(text: string, style: Style | undefined): string {
    return style && this.#colours ? `\x1b[${STYLES[style]}m${text}\x1b[0m` : text;
  }

  #write(text: string): void {
    try {
      writeAll(Deno.stderr, this.#encoder.encode(text));
    } catch {
      // With stderr gone there is nowhere to say so, and the turn can do without it.
    }
  }
}
