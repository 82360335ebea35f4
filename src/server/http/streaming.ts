import type { AuthorizedRequest } from "./request_context.ts";
import { SSE_TYPE } from "./route.ts";

/** Proxies and phones drop idle connections, and only a write reveals that the client has gone. */
const HEARTBEAT_MS = 15_000;

/**
 * Streams text only as fast as the client reads it. While idle, `pieces` must regularly yield an empty string, so that
 * the stream can end when the client disconnects or is revoked.
 */
export function streamed(request: AuthorizedRequest, type: string, pieces: AsyncGenerator<string>): Response {
  const encoder = new TextEncoder();
  const { now } = request.server;
  let isGone = false;
  const end = async (): Promise<void> => {
    isGone = true;
    await pieces.return(undefined);
  };
  const body = new ReadableStream<Uint8Array>({
    async pull(controller): Promise<void> {
      const beatAt = now() + HEARTBEAT_MS;
      while (true) {
        const { done, value } = await pieces.next();
        if (isGone) return;
        if (done || !request.isStillAuthorized) {
          controller.close();
          return await end();
        }
        const text = value || (now() >= beatAt && type === SSE_TYPE && ":\n\n");
        if (text) return controller.enqueue(encoder.encode(text));
      }
    },
    cancel: () => void end(),
  }, { highWaterMark: 0 });
  return request.c.body(body, 200, { "content-type": `${type}; charset=utf-8`, "x-accel-buffering": "no" });
}
