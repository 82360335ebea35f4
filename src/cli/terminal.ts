import type { Environment } from "../platform/environment.ts";
import { writeAll } from "../platform/files.ts";
import { tryOrUndefined } from "../util/attempt.ts";
import { printable } from "../util/text.ts";
import { sleep } from "../util/time.ts";
import { AsyncWriter, openStdout, stderrJoinsStdout } from "./async_writer.ts";

const LAST_WAIT_MS = 500;
const STYLES = { dim: 2, red: 31, green: 32, yellow: 33 };
export type Style = keyof typeof STYLES;

/** An input area below the output, which is redrawn whenever more output arrives. */
export interface Footer {
  draw(): void;
  /** Leaves the cursor at the start of an empty line. */
  erase(): void;
}

/** Writes the answer to stdout, and everything else to stderr. */
export class Terminal {
  readonly stdoutIsTerminal = Deno.stdout.isTerminal();
  readonly stderrIsTerminal = Deno.stderr.isTerminal();
  /** Called when stdout cannot be written, as when the reader of a pipe has left. */
  onStdoutError: ((error: unknown) => void) | undefined;
  readonly #encoder = new TextEncoder();
  readonly #stdout = new AsyncWriter(openStdout, (error) => this.onStdoutError?.(error));
  readonly #flushLimited = Promise.withResolvers<void>();
  readonly #movesCursor: boolean;
  readonly #colours: boolean;
  #stderr: AsyncWriter | undefined;
  #footer: Footer | undefined;
  #statusShown = false;
  #midLine = false;

  constructor(env: Environment) {
    this.#movesCursor = this.stderrIsTerminal && env.TERM !== "dumb";
    this.#colours = this.#movesCursor && !env.NO_COLOR;
  }

  /** A pipe or a file gets the text exactly as it is. */
  print(text: string): void {
    if (!text) return;
    if (!this.stdoutIsTerminal) return this.#stdout.write(this.#encoder.encode(text));
    this.aboveFooter(() => {
      try {
        writeAll(Deno.stdout, this.#encoder.encode(printable(text)));
      } catch (error) {
        this.onStdoutError?.(error);
      }
      this.#midLine = !text.endsWith("\n");
    });
  }

  endLine(): void {
    if (this.#midLine) this.print("\n");
  }

  note(text: string, style?: Style): void {
    this.endLine();
    this.aboveFooter(() => this.draw(`${this.#styled(printable(text), style)}\n`));
  }

  /** Writes a note before the thread blocks, which would otherwise leave it queued for a pipe. */
  noteSync(text: string, style?: Style): void {
    if (this.stderrIsTerminal) return this.note(text, style);
    tryOrUndefined(() => writeAll(Deno.stderr, this.#encoder.encode(`${printable(text)}\n`)));
  }

  /** Shows a temporary line that the next output replaces. Undefined clears it. */
  status(text: string | undefined): void {
    if (!this.#movesCursor || this.#midLine || this.#footer || (!text && !this.#statusShown)) return;
    this.draw(`\r\x1b[K${text ? this.#styled(printable(text), "dim") : ""}`);
    this.#statusShown = Boolean(text);
  }

  /** Undefined removes the footer. It stays hidden while a line of the answer is unfinished. */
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
    if (!this.stderrIsTerminal) {
      // When both streams go to the same file, only a shared queue keeps their order.
      this.#stderr ??= stderrJoinsStdout() ? this.#stdout : new AsyncWriter(() => Promise.resolve(Deno.stderr));
      return this.#stderr.write(bytes);
    }
    try {
      writeAll(Deno.stderr, bytes);
    } catch {
      // There is nowhere to report a lost stderr, and the turn does not need it.
    }
  }

  /** Waits until all output has been read. Returns false if it gave up, which happens only after `limitFlushWait`. */
  flush(): Promise<boolean> {
    return Promise.race([
      this.#stdout.written.then(() => this.#stderr?.written).then(() => true),
      this.#flushLimited.promise.then(() => sleep(LAST_WAIT_MS)).then(() => false),
    ]);
  }

  limitFlushWait(): void {
    this.#flushLimited.resolve();
  }

  /** Ends the process, after a short wait for the readers. */
  async exit(code: number): Promise<never> {
    this.limitFlushWait();
    await this.flush();
    Deno.exit(code);
  }

  #styled(text: string, style: Style | undefined): string {
    return style && this.#colours ? `\x1b[${STYLES[style]}m${text}\x1b[0m` : text;
  }
}
