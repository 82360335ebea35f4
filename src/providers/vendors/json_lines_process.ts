import type { PipedGroup } from "../../platform/process_groups.ts";
import { abortable, within } from "../../util/time.ts";
import { KolkError } from "../../protocol/errors.ts";
import { LineSplitter } from "../../util/streams.ts";
import { oneLine, stripEscapes } from "../../util/text.ts";
import { isRecord, parseJson } from "../../util/validate.ts";

const KEPT_ERROR_CHARS = 4000;
/** Something that the program started may hold its pipes after it has ended. */
const LAST_OUTPUT_MS = 1000;

/** A running program that writes JSON, an object a line. Both its outputs are always read, so that it never blocks. */
export class JsonLinesProcess {
  /** The end of its standard error. */
  errors = "";
  #hasEnded = false;
  readonly #frames: unknown[] = [];
  #wakeUp = Promise.withResolvers<void>();

  constructor(private readonly name: string, private readonly group: PipedGroup) {
    const read = Promise.allSettled([this.#readFrames(), this.#readErrors()]);
    void group.exited.then(() => within(LAST_OUTPUT_MS, read)).then(() => {
      this.#hasEnded = true;
      this.#wakeUp.resolve();
    });
  }

  get hasEnded(): boolean {
    return this.#hasEnded;
  }

  /** Undefined once it has ended. */
  async next(signal: AbortSignal): Promise<unknown> {
    signal.throwIfAborted();
    while (!this.#frames.length && !this.#hasEnded) {
      await abortable((this.#wakeUp = Promise.withResolvers()).promise, signal);
    }
    return this.#frames.shift();
  }

  skipUnread(): void {
    this.#frames.length = 0;
  }

  /** A program that has ended is noticed by reading. */
  write(text: string): void {
    this.group.input.write(new TextEncoder().encode(text)).catch(() => {});
  }

  closeInput(): void {
    this.group.input.close().catch(() => {});
  }

  interrupt(): void {
    this.group.interrupt();
  }

  /** Gives it this long to end by itself. */
  async end(patienceMs = 0): Promise<void> {
    this.closeInput();
    await within(patienceMs, this.group.exited);
    await this.group.end();
  }

  /** For a program that has ended before its time. */
  async failure(said = stripEscapes(this.errors).trim().split("\n").slice(-3).join(" ")): Promise<KolkError> {
    const cause = oneLine(said, 400).replace(/\.$/, "") || "it gave no reason";
    return new KolkError(
      `${this.name} ended with code ${await this.group.exited} before it had answered: ${cause}. ` +
        `See whether '${this.name}' works by itself, and update it.`,
    );
  }

  async #readFrames(): Promise<void> {
    const lines = new LineSplitter();
    for await (const text of this.group.output.pipeThrough(new TextDecoderStream())) {
      lines.add(text).forEach((line) => this.#take(line));
    }
    this.#take(lines.unfinished);
  }

  #take(line: string): void {
    const frame = parseJson(line);
    if (!isRecord(frame)) return;
    this.#frames.push(frame);
    this.#wakeUp.resolve();
  }

  async #readErrors(): Promise<void> {
    for await (const text of this.group.errors.pipeThrough(new TextDecoderStream())) {
      this.errors = (this.errors + text).slice(-KEPT_ERROR_CHARS);
    }
  }
}
