import { chatFrames, type Reply, responsesFrames } from "./wires.ts";

export const MODEL = "scripted:8b";

export interface ModelRequest {
  /** On the clock of `performance.now()`. */
  arrivedAt: number;
  /** Left unparsed, so that the server adds as little as it can to a round. */
  body: Uint8Array;
}

export interface ScriptedModel extends AsyncDisposable {
  /** Ends in `/v1`. */
  baseUrl: string;
  requests: ModelRequest[];
}

const WIRES: Record<string, (reply: Reply, id: string) => string[]> = {
  "/v1/chat/completions": (reply, id) => chatFrames(reply, id, MODEL),
  "/v1/responses": responsesFrames,
};

/** Starts a model on loopback that gives `replies` in order, or works each out. `Deno.serve` sets TCP no-delay by itself. */
export function startModel(
  replies: readonly Reply[] | ((body: string, index: number) => Promise<Reply>),
): ScriptedModel {
  const requests: ModelRequest[] = [];

  async function answer(request: Request): Promise<Response> {
    const arrivedAt = performance.now();
    const path = new URL(request.url).pathname;
    if (path === "/v1/models") {
      return Response.json({ object: "list", data: [{ id: MODEL, object: "model", max_model_len: 32768 }] });
    }
    const framesOf = WIRES[path];
    if (!framesOf || request.method !== "POST") return refusal(404, "not found");

    const body = await request.bytes();
    const index = requests.push({ arrivedAt, body }) - 1;
    const reply = typeof replies === "function" ? await replies(new TextDecoder().decode(body), index) : replies[index];
    return reply ? eventStream(framesOf(reply, String(index))) : refusal(400, "the script has ended");
  }

  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen: () => {} }, answer);
  return {
    baseUrl: `http://127.0.0.1:${server.addr.port}/v1`,
    requests,
    [Symbol.asyncDispose]: () => server.shutdown(),
  };
}

function eventStream(frames: string[]): Response {
  const encoder = new TextEncoder();
  const body = ReadableStream.from(frames.map((frame) => encoder.encode(frame)));
  return new Response(body, { headers: { "content-type": "text/event-stream" } });
}

function refusal(status: number, message: string): Response {
  return Response.json({ error: { message } }, { status });
}
