import type { Environment } from "../platform/environment.ts";
import { writeAll } from "../platform/files.ts";
import { tryOrUndefined } from "../util/attempt.ts";
import { sleep } from "../util/time.ts";
import { printable } from "../util/text.ts";
import { AsyncWriter, openStdout, stderrJoinsStdout } from "./async_writer.ts";

const LAST_WAIT_MS = 500;
const STYLES = { dim: 2, red: 31, green: 32, yellow: 33 };
export type Style = keyof typeof STYLES;

/** Something that takes input below the output, and makes way whenever more output comes. */
export interface Footer {
  draw(): void;
  /** Leaves the cursor at the start of an empty line. */
  erase(): void;
}

/** The process's two output streams: the answer on stdout, and everything else on stderr. */
export class Terminal {
  readonly answersOnScreen = Deno.stdout.isTerminal();
  readonly notesOnScreen = Deno.stderr.isTerminal();
  /** Called when stdout cannot be written, as when the reader of a pipe has left. */
  onAnswerLost: ((error: unknown) => void) | undefined;
  readonly #encoder = new TextEncoder();
  readonly #answers = new AsyncWriter(openStdout, (error) => this.onAnswerLost?.(error));
  readonly #hurried = Promise.withResolvers<void>();
  readonly #movesCursor: boolean;
  readonly #colours: boolean;
  #notes: AsyncWriter | undefined;
  #footer: Footer | undefined;
  #statusShown = false;
  #midLine = false;

  constructor(env: Environment) {
    this.#movesCursor = this.notesOnScreen && env.TERM !== "dumb";
    this.#colours = this.#movesCursor && !env.NO_COLOR;
  }

  /** A pipe or a file gets the text exactly as it is. */
  answer(text: string): void {
    if (!text) return;
    if (!this.answersOnScreen) return this.#answers.write(this.#encoder.encode(text));
    this.aboveFooter(() => {
      try {
        writeAll(Deno.stdout, this.#encoder.encode(printable(text)));
      } catch (error) {
        this.onAnswerLost?.(error);
      }
      this.#midLine = !text.endsWith("\n");
    });
  }

  endLine(): void {
    if (this.#midLine) this.answer("\n");
  }

  note(text: string, style?: Style): void {
    this.endLine();
    this.aboveFooter(() => this.draw(`${this.#styled(printable(text), style)}\n`));
  }

  /** For a note before the thread blocks, which would otherwise wait in the queue of a pipe. */
  noteAtOnce(text: string, style?: Style): void {
    if (this.notesOnScreen) return this.note(text, style);
    tryOrUndefined(() => writeAll(Deno.stderr, this.#encoder.encode(`${printable(text)}\n`)));
  }

  /** A passing line that the next output replaces. Undefined takes it away. */
  status(text: string | undefined): void {
    if (!this.#movesCursor || this.#midLine || this.#footer || (!text && !this.#statusShown)) return;
    this.draw(`\r\x1b[K${text ? this.#styled(printable(text), "dim") : ""}`);
    this.#statusShown = Boolean(text);
  }

  /** Undefined takes it away. It stays out of sight while a line of the answer is unfinished. */
  setFooter(footer: Footer | undefined): void {
    if (footer !== this.#footer) this.aboveFooter(() => this.#footer = footer);
  }

  aboveFooter(write: () => void): void {
    this.status(undefined);
    if (!this.#midLine) this.#footer?.erase();
    write();
    if (!this.#midLine) this.#footer?.draw();
  }

  /** Writes to stderr as it is, escape sequences included. */
  draw(text: string): void {
    const bytes = this.#encoder.encode(text);
    if (!this.notesOnScreen) {
      // Where both streams are one, only a shared queue keeps their order.
      this.#notes ??= stderrJoinsStdout() ? this.#answers : new AsyncWriter(() => Promise.resolve(Deno.stderr));
      return this.#notes.write(bytes);
    }
    try {
      writeAll(Deno.stderr, bytes);
    } catch {
      // With stderr gone there is nowhere to say so, and the turn can do without it.
    }
  }

  /** Waits until the readers have taken all output. False if it gave up on them, which it does only after `hurry`. */
  flush(): Promise<boolean> {
    return Promise.race([
      this.#answers.written.then(() => this.#notes?.written).then(() => true),
      this.#hurried.promise.then(() => sleep(LAST_WAIT_MS)).then(() => false),
    ]);
  }

  hurry(): void {
    this.#hurried.resolve();
  }

  /** Ends the process, after a short wait for the readers. */
  async exit(code: number): Promise<never> {
    this.hurry();
    await this.flush();
    Deno.exit(code);
  }

  #styled(text: string, style: Style | undefined): string {
    return style && this.#colours ? `\x1b[${STYLES[style]}m${text}\x1b[0m` : text;
  }
}
