import { tryOrUndefined } from "../util/attempt.ts";
import { sleep } from "../util/time.ts";

const RETRY_MS = 5;

interface Sink {
  write(bytes: Uint8Array): Promise<number>;
}

/** Writes to a pipe or a file in order, without blocking: a reader that stalls must not stall signals and timers. */
export class AsyncWriter {
  #written = Promise.resolve();
  #sink: Promise<Sink> | undefined;
  #lost = false;

  constructor(private readonly open: () => Promise<Sink>, private readonly onLost?: (error: unknown) => void) {}

  /** Resolves when everything queued so far has been written or lost. */
  get written(): Promise<void> {
    return this.#written;
  }

  write(bytes: Uint8Array): void {
    this.#written = this.#written.then(() => this.#writeAll(bytes)).catch((error) => {
      this.#lost = true;
      this.onLost?.(error);
    });
  }

  async #writeAll(bytes: Uint8Array): Promise<void> {
    const sink = await (this.#sink ??= this.open());
    for (let rest = bytes; rest.length && !this.#lost;) {
      try {
        rest = rest.subarray(await sink.write(rest));
      } catch (error) {
        // `Deno.stdout` has a buffer, and after an error does not tell how much it took, so a retry would repeat text.
        if (!(error instanceof Deno.errors.WouldBlock) || sink === Deno.stdout) throw error;
        await sleep(RETRY_MS);
      }
    }
  }
}

/** Reopens a pipe to bypass the buffer of `Deno.stdout`. */
export async function openStdout(): Promise<Sink> {
  if (!describe("/dev/stdout")?.isFifo) return Deno.stdout;
  return await Deno.open("/dev/stdout", { write: true }).catch(() => Deno.stdout);
}

/** Whether both streams go to the same file, as after `2>&1`. */
export function stderrJoinsStdout(): boolean {
  const [out, err] = [describe("/dev/stdout"), describe("/dev/stderr")];
  return Boolean(out?.ino) && out?.ino === err?.ino && out?.dev === err?.dev;
}

function describe(path: string): Deno.FileInfo | undefined {
  return tryOrUndefined(() => Deno.statSync(path));
}
