import { KolkError, messageOf, usageError } from "../protocol/errors.ts";
import { formatSize, oneLine } from "../util/text.ts";
import { startTimer } from "../util/time.ts";

const SILENCE_MS = 60_000;

/** Downloads the latest release's files from a web server or a local folder. */
export class ReleaseSite {
  /** The URL without credentials, safe to show. */
  readonly name: string;
  readonly #url: URL;

  constructor(address: string, private readonly signal: AbortSignal, private readonly silenceMs = SILENCE_MS) {
    const url = URL.parse(address.trim());
    if (!url || !/^(https?|file):$/.test(url.protocol)) {
      throw usageError("KOLK_RELEASE_URL must start with https://, http:// or file://. Fix or unset it.");
    }
    url.pathname = url.pathname.replace(/\/*$/, "/");
    this.#url = url;
    this.name = `${url.protocol}//${url.host}${url.pathname}`;
  }

  /** Streams a file. `total` is the size that the server announced, or 0. */
  async *read(file: string, maxBytes: number): AsyncGenerator<{ bytes: Uint8Array<ArrayBuffer>; total: number }> {
    const silence = new AbortController();
    const watch = (): () => void =>
      startTimer(this.silenceMs, () => silence.abort(new Error("the server stopped responding")));
    const limit = (size: number): void => {
      if (size > maxBytes) throw new Error(`it is larger than ${formatSize(maxBytes)}`);
    };
    let stopWatching = watch();
    try {
      const response = await fetch(new URL(file, this.#url), {
        signal: AbortSignal.any([this.signal, silence.signal]),
      });
      if (!response.ok) throw new Error(`the server returned ${response.status}`);
      const total = Number(response.headers.get("content-length"));
      limit(total);
      let received = 0;
      for await (const bytes of response.body ?? []) {
        stopWatching();
        stopWatching = watch();
        limit(received += bytes.length);
        yield { bytes, total };
      }
    } catch (error) {
      this.signal.throwIfAborted();
      throw new KolkError(
        `Cannot download ${this.name}${file}: ${
          reasonOf(error)
        }. Nothing was changed. Check the network and that address.`,
        { cause: error },
      );
    } finally {
      stopWatching();
      silence.abort();
    }
  }

  async text(file: string, maxBytes: number): Promise<string> {
    return await new Blob(await Array.fromAsync(this.read(file, maxBytes), ({ bytes }) => bytes)).text();
  }
}

/** Uses the innermost cause, because the outer errors from `fetch` quote the URL. */
function reasonOf(error: unknown): string {
  if (error instanceof Error && error.cause) return reasonOf(error.cause);
  return oneLine(messageOf(error).split(": ").at(-1)?.replace(/ \(os error.*/, "") ?? "", 120);
}
