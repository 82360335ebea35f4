import { listeningPorts } from "../../platform/process_table.ts";
import type { ProcessGroup } from "../../platform/process_groups.ts";
import { within } from "../../util/time.ts";
import { fromCharacterStart } from "../../util/text.ts";
import type { Scrub } from "../../safety/scrubber.ts";
import { UnreadOutput } from "./unread_output.ts";

/** How long to wait for the last output. A child left in the background may hold the pipe open for ever. */
const DRAIN_MS = 300;

/** A command that was started, with the output that nobody has taken yet. */
export class Job {
  /** Hears output as it comes. */
  listener: ((text: string) => void) | undefined;
  exitCode: number | undefined;
  stopped = false;
  /** Resolves when the shell has exited and its output is in. Its children may live on. */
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

  /** The output since the last call, as a terminal would have left it. */
  takeOutput(limit: number, scrub: Scrub): string {
    // What the shell wrote last is whole when it exits, also if it leaves a child running.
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
