import { statIfExists } from "../../src/platform/files.ts";
import { KolkError, messageOf } from "../../src/protocol/errors.ts";
import type { Log } from "./context.ts";
import { progressOf } from "./progress.ts";

export interface RemoteFile {
  url: string;
  /** Undefined when the server does not say. */
  bytes: number | undefined;
}

/** A cache in front of the hub may fetch a whole file before it sends the first byte. */
const SILENCE_MS = 300_000;

/** Fetches a file to `path`, which only ever holds a whole one. A file that is already there is kept. */
export async function download(file: RemoteFile, path: string, log: Log, silenceMs = SILENCE_MS): Promise<void> {
  if (file.bytes !== undefined && statIfExists(path)?.size === file.bytes) return;
  const draft = `${path}.part`;
  try {
    const received = await receive(file, draft, log, silenceMs);
    if (received !== (file.bytes ?? received)) throw new Error(`got ${received} of ${file.bytes} bytes`);
    await Deno.rename(draft, path);
  } catch (cause) {
    await Deno.remove(draft).catch(() => {});
    const reason = messageOf(cause);
    throw new KolkError(`Cannot download ${file.url}: ${reason}. Check the network and the disk, and run it again.`);
  }
}

async function receive({ url, bytes }: RemoteFile, path: string, log: Log, silenceMs: number): Promise<number> {
  const silence = new AbortController();
  const watch = (): ReturnType<typeof setTimeout> =>
    setTimeout(() => silence.abort(new Error("the server stopped responding")), silenceMs);
  let timer = watch();
  try {
    const response = await fetch(url, { signal: silence.signal });
    if (!response.ok || !response.body) {
      await response.body?.cancel();
      throw new Error(`the server answered ${response.status}`);
    }
    const progress = progressOf(bytes ?? 0, log);
    let received = 0;
    const counter = new TransformStream<Uint8Array, Uint8Array>({
      transform(chunk, output): void {
        clearTimeout(timer);
        timer = watch();
        progress(received += chunk.length);
        output.enqueue(chunk);
      },
    });
    await Deno.writeFile(path, response.body.pipeThrough(counter));
    return received;
  } finally {
    clearTimeout(timer);
  }
}
