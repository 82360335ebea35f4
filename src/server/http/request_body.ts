import { Buffer } from "node:buffer";
import { formatSize } from "../../util/text.ts";
import { HttpError } from "./http_error.ts";

/** Rejects an oversized body by its declared length, before reading it. */
export function checkContentLength({ headers }: Request, maxBytes: number): void {
  if (Number(headers.get("content-length")) > maxBytes) throw tooLarge(maxBytes);
}

const bodies = new WeakMap<Request, Promise<string>>();

/** A body may be read again. Cloning the request instead would make Deno print a warning over the full screen. */
export function readBody(request: Request, maxBytes: number): Promise<string> {
  const text = bodies.get(request) ?? readStream(request, maxBytes);
  bodies.set(request, text);
  return text;
}

/** hono's body limit is not used, because it leaves the rest of a chunked body unread and stalls the sender. */
async function readStream({ body }: Request, maxBytes: number): Promise<string> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of body ?? []) {
    if ((bytes += chunk.length) > maxBytes) throw tooLarge(maxBytes);
    chunks.push(chunk);
  }
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(Buffer.concat(chunks));
  } catch {
    throw new HttpError(400, "The body is not UTF-8. Send it as uncompressed UTF-8.");
  }
}

function tooLarge(maxBytes: number): HttpError {
  return new HttpError(
    413,
    `The body is over the limit of ${formatSize(maxBytes)}. Shorten it, or refer to a file instead.`,
  );
}
