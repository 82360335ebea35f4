import type { ProcessGroup } from "../../platform/process_groups.ts";
import { listeningPorts } from "../../platform/process_table.ts";
import type { Scrub } from "../../safety/scrubber.ts";
import { openKey } from "../../safety/secrets/private_keys.ts";
import { fromCharacterStart, stripEscapes } from "../../util/text.ts";
import { within } from "../../util/time.ts";
import { HeadTailBuffer } from "../output.ts";

/** How long to wait for the last output. A child left in the background may hold the pipe open for ever. */
const DRAIN_MS = 300;

/** Wraps a started command and buffers its unread output. */
export class Job {
  listener: ((text: string) => void) | undefined;
  exitCode: number | undefined;
  stopped = false;
  /** Resolves when the shell has exited and its output has been read. Its children may still be running. */
  readonly finished: Promise<void>;
  #exitReported = false;
  readonly #unread = new UnreadOutput();
  readonly #reader: ReadableStreamDefaultReader<Uint8Array>;

  constructor(readonly command: string, private readonly group: ProcessGroup) {
    this.#reader = group.output.getReader();
    const drained = this.#collect();
    this.finished = group.exited.then(async (code) => {
      await within(DRAIN_MS, drained);
      this.exitCode = code;
    });
  }

  get running(): boolean {
    return this.exitCode === undefined || this.group.alive();
  }

  get hasOutput(): boolean {
    return this.#unread.hasLines;
  }

  /** Returns the output since the last call, as a terminal would show it. */
  takeOutput(limit: number, scrub: Scrub): string {
    // The shell's last line is complete when it exits, even if it leaves a child running.
    const justExited = this.exitCode !== undefined && !this.#exitReported;
    this.#exitReported ||= justExited;
    return this.#unread.take(limit, scrub, justExited || !this.running);
  }

  async ports(): Promise<number[]> {
    return this.running ? await listeningPorts(this.group.id) : [];
  }

  async stop(): Promise<void> {
    this.stopped ||= this.running;
    await this.group.end();
    await within(2 * DRAIN_MS, this.finished);
    await this.#reader.cancel();
  }

  async #collect(): Promise<void> {
    const decoder = new TextDecoder();
    let isFirst = true;
    for (let chunk = await this.#reader.read(); !chunk.done; chunk = await this.#reader.read()) {
      const text = decoder.decode(isFirst ? fromCharacterStart(chunk.value) : chunk.value, { stream: true });
      isFirst = false;
      this.#unread.add(text);
      this.listener?.(text);
    }
  }
}

export async function describeState(job: Job): Promise<string> {
  if (!job.running) return job.stopped ? "stopped" : `exited with code ${job.exitCode}`;
  const ports = await job.ports();
  return ports.length ? `running, ${describePorts(ports)}` : "running";
}

export function describePorts(ports: readonly number[]): string {
  return `listening on port${ports.length > 1 ? "s" : ""} ${ports.join(", ")}`;
}

const ADVICE = "; to see them, filter the output or send it to a file";
const UNFINISHED = "[The last line is shown once it is complete.]";
/** A longer line is passed on unfinished, to bound memory. */
const MAX_PARTIAL_LINE = 32_000;

/** Buffers a command's output between reads. The text is masked before it is truncated, so no cut splits a secret. */
export class UnreadOutput {
  #lines = new HeadTailBuffer();
  #unfinished = "";
  /** The start of a private key from an earlier read. */
  #context = "";

  add(text: string): void {
    // A carriage return also completes a line.
    const end = Math.max(text.lastIndexOf("\n"), text.slice(0, -1).lastIndexOf("\r")) + 1;
    if (end) this.#release(text.slice(0, end));
    this.#unfinished += text.slice(end);
    if (this.#unfinished.length > MAX_PARTIAL_LINE) this.#release();
  }

  get hasLines(): boolean {
    return !this.#lines.empty;
  }

  /** Unless the output is `complete`, a partial line is held back, because it may be half of a secret. */
  take(limit: number, scrub: Scrub, complete: boolean): string {
    if (complete) this.#release();
    const clean = (text: string): string => {
      const masked = scrub(this.#context + stripEscapes(text).split(/(?<!\r)\r*\n/).map(lastDrawn).join("\n"));
      const own = masked.slice(this.#context.length);
      this.#context = openKey(masked);
      return own;
    };
    const text = this.#lines.cleaned(clean).render(limit, ADVICE).trimEnd();
    this.#lines = new HeadTailBuffer();
    return [text, this.#unfinished.trim() && UNFINISHED].filter(Boolean).join("\n");
  }

  #release(rest = ""): void {
    this.#lines.add(this.#unfinished + rest);
    this.#unfinished = "";
  }
}

/** A progress bar redraws its line after a carriage return. */
function lastDrawn(line: string): string {
  return line.split("\r").findLast(Boolean) ?? "";
}
