import { Buffer } from "node:buffer";
import { formatSize } from "../../util/text.ts";
import { HttpError } from "./http_error.ts";

/** Refuses a body that is said to be too large, before any of it is read. */
export function refuseByLength({ headers }: Request, mostBytes: number): void {
  if (Number(headers.get("content-length")) > mostBytes) throw tooLarge(mostBytes);
}

/** Not hono's limit, which leaves the rest of a chunked body unread, so that its sender stalls. */
export async function textOf({ body }: Request, mostBytes: number): Promise<string> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of body ?? []) {
    if ((bytes += chunk.length) > mostBytes) throw tooLarge(mostBytes);
    chunks.push(chunk);
  }
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(Buffer.concat(chunks));
  } catch {
    throw new HttpError(400, "The body is not UTF-8. Send it in that encoding, and not compressed.");
  }
}

function tooLarge(mostBytes: number): HttpError {
  return new HttpError(413, `The body is over the limit of ${formatSize(mostBytes)}. Send less, or name a file in it.`);
}
