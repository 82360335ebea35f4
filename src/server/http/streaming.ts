import type { AuthorizedRequest } from "./request_context.ts";
import { SSE_TYPE } from "./route.ts";

/** Proxies and phones drop a connection that stays silent, and only a write shows that the reader has gone. */
const HEARTBEAT_MS = 15_000;
const HEARTBEATS: Record<string, string> = { [SSE_TYPE]: ":\n\n", "text/html": "<!---->" };

/**
 * Answers with text that is made only as fast as it is read. `pieces` gives an empty one at short intervals while it
 * has nothing to say, so that the stream can end when its reader has gone or been revoked.
 */
export function streamed(request: AuthorizedRequest, type: string, pieces: AsyncIterator<string>): Response {
  const encoder = new TextEncoder();
  const { now } = request.server;
  let isGone = false;
  const body = new ReadableStream<Uint8Array>({
    async pull(controller): Promise<void> {
      const beatAt = now() + HEARTBEAT_MS;
      while (true) {
        const { done, value } = await pieces.next();
        if (isGone) return;
        if (done || !request.isStillAuthorized) return controller.close();
        const text = value || (now() >= beatAt && HEARTBEATS[type]);
        if (text) return controller.enqueue(encoder.encode(text));
      }
    },
    cancel: () => void (isGone = true),
  }, { highWaterMark: 0 });
  return request.c.body(body, 200, { "content-type": `${type}; charset=utf-8`, "x-accel-buffering": "no" });
}
