import type { ProcessGroup } from "../../platform/process_groups.ts";
import { listeningPorts } from "../../platform/process_table.ts";
import type { Scrub } from "../../safety/scrubber.ts";
import { openKey } from "../../safety/secrets/private_keys.ts";
import { fromCharacterStart, stripEscapes } from "../../util/text.ts";
import { within } from "../../util/time.ts";
import { withoutUtf16Padding } from "../files/encodings.ts";
import { HeadTailBuffer } from "../output.ts";
import { MAX_SAVED_BYTES } from "../saved_output.ts";
import type { RunContext, ToolOutput } from "../tool.ts";
import type { Streams } from "./split_output.ts";

type Save = RunContext["save"];

/** How long to wait for the last output. A child left in the background may hold the pipe open for ever. */
const DRAIN_MS = 300;
const MAX_STREAM_BYTES = 48_000;

/** Wraps a started command and buffers its unread output. */
export class Job {
  listener: ((text: string) => void) | undefined;
  exitCode: number | undefined;
  stopped = false;
  /** The model knows that the job has ended. */
  isReported = false;
  /** Resolves when the shell has exited and its output has been read. Its children may still be running. */
  readonly finished: Promise<void>;
  #exitReported = false;
  readonly #unread: UnreadOutput;
  readonly #reader: ReadableStreamDefaultReader<Uint8Array>;

  /** With `keepsAll`, it keeps enough output to save it, and not only enough to show it. */
  constructor(
    readonly command: string,
    private readonly group: ProcessGroup & { streams?: Streams },
    keepsAll = false,
  ) {
    this.#unread = new UnreadOutput(keepsAll ? MAX_SAVED_BYTES / 2 : undefined);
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
  takeOutput(limit: number, scrub: Scrub, save?: Save): string {
    // The shell's last line is complete when it exits, even if it leaves a child running.
    const justExited = this.exitCode !== undefined && !this.#exitReported;
    this.#exitReported ||= justExited;
    return this.#unread.take(limit, scrub, justExited || !this.running, save);
  }

  streams(scrub: Scrub): ToolOutput["streams"] {
    const { stdout, stderr } = this.group.streams ?? {};
    const render = (stream: HeadTailBuffer): string => stream.cleaned(scrub).render(MAX_STREAM_BYTES);
    return stdout && stderr && { stdout: render(stdout), stderr: render(stderr) };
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
      const bytes = isFirst ? fromCharacterStart(chunk.value) : chunk.value;
      const text = withoutUtf16Padding(decoder.decode(bytes, { stream: true }));
      isFirst = false;
      this.#unread.add(text);
      this.listener?.(text);
    }
  }
}

export async function describeState(job: Job): Promise<string> {
  if (!job.running) return describeEnd(job);
  const ports = await job.ports();
  return ports.length ? `running, ${describePorts(ports)}` : "running";
}

export function describeEnd({ stopped, exitCode }: Job): string {
  return stopped ? "stopped" : `exited with code ${exitCode}`;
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
  #lines: HeadTailBuffer;
  #unfinished = "";
  /** The start of a private key from an earlier read. */
  #context = "";

  /** `capacity` is the number of characters that are kept of each end. */
  constructor(private readonly capacity?: number) {
    this.#lines = new HeadTailBuffer(capacity);
  }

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
  take(limit: number, scrub: Scrub, complete: boolean, save?: Save): string {
    if (complete) this.#release();
    const clean = (text: string): string => {
      const masked = scrub(this.#context + stripEscapes(text).split(/(?<!\r)\r*\n/).map(lastDrawn).join("\n"));
      const own = masked.slice(this.#context.length);
      this.#context = openKey(masked);
      return own;
    };
    const cleaned = this.#lines.cleaned(clean);
    const advice = cleaned.fits(limit) ? undefined : save?.(cleaned.render(Infinity));
    const text = cleaned.render(limit, advice ?? ADVICE).trimEnd();
    this.#lines = new HeadTailBuffer(this.capacity);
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
