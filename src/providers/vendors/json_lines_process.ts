import type { PipedGroup } from "../../platform/process_groups.ts";
import { KolkError } from "../../protocol/errors.ts";
import { drain, LineSplitter } from "../../util/streams.ts";
import { oneLine, stripEscapes } from "../../util/text.ts";
import { abortable, within } from "../../util/time.ts";
import { isRecord, parseJson } from "../../util/validate.ts";

const KEPT_ERROR_CHARS = 4000;
/** A child of the process may keep the pipes open after the process exits. */
const LAST_OUTPUT_MS = 1000;

/** Reads JSON Lines from a running process. Both outputs are always drained, so the process never blocks. */
export class JsonLinesProcess {
  /** The tail of stderr. */
  errors = "";
  #hasEnded = false;
  readonly #frames: unknown[] = [];
  #wakeUp = Promise.withResolvers<void>();

  constructor(private readonly name: string, private readonly group: PipedGroup) {
    const errors = drain(group.errors, (text) => this.errors = (this.errors + text).slice(-KEPT_ERROR_CHARS));
    const read = Promise.allSettled([this.#readFrames(), errors]);
    void group.exited.then(() => within(LAST_OUTPUT_MS, read)).then(() => {
      this.#hasEnded = true;
      this.#wakeUp.resolve();
    });
  }

  get hasEnded(): boolean {
    return this.#hasEnded;
  }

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

  /** Write errors are ignored, because `next` reports that the process has exited. */
  write(text: string): void {
    this.group.input.write(new TextEncoder().encode(text)).catch(() => {});
  }

  closeInput(): void {
    this.group.input.close().catch(() => {});
  }

  interrupt(): void {
    this.group.interrupt();
  }

  /** Waits up to `graceMs` for the process to exit, then kills it. */
  async end(graceMs = 0): Promise<void> {
    this.closeInput();
    await within(graceMs, this.group.exited);
    await this.group.end();
  }

  /** Builds the error for a process that exited before answering. */
  async failure(detail = stripEscapes(this.errors).trim().split("\n").slice(-3).join(" ")): Promise<KolkError> {
    const cause = oneLine(detail, 400).replace(/\.$/, "") || "no reason given";
    return new KolkError(
      `${this.name} exited with code ${await this.group.exited} before answering: ${cause}. ` +
        `Check that '${this.name}' runs on its own, and update it.`,
    );
  }

  async #readFrames(): Promise<void> {
    const lines = new LineSplitter();
    await drain(this.group.output, (text) => lines.add(text).forEach((line) => this.#take(line)));
    this.#take(lines.unfinished);
  }

  #take(line: string): void {
    const frame = parseJson(line);
    if (!isRecord(frame)) return;
    this.#frames.push(frame);
    this.#wakeUp.resolve();
  }
}
