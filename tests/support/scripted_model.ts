// A model server on loopback that says what a test tells it to, on any wire.
import { messagesFrames, responsesFrames } from "./native_frames.ts";

export const MODEL = "scripted:8b";

export interface Reply {
  text?: string;
  reasoning?: string;
  /** Arguments given as a string go out as they are, broken or not. */
  calls?: { name: string; args: unknown }[];
  finish?: string;
  cost?: number;
  /** The tokens that were read from, and written to, the cache. */
  cached?: number;
  written?: number;
  /** Ends the stream early: by closing it, or by never ending it. */
  stop?: "close" | "hang";
}

export interface Seen {
  path: string;
  headers: Headers;
  bytes: number;
  // deno-lint-ignore no-explicit-any
  body: any;
}

type Step = Reply | Response | undefined;
export type Script = Step[] | ((request: Seen, index: number) => Step | Promise<Step>);

export interface ServerOptions {
  wire?: "openai" | "ollama";
  window?: number;
  /** Only for tests in a network namespace of their own. */
  port?: number;
  /** Answers that replace or add to the usual ones, by path. Null takes a route away. */
  routes?: Record<string, unknown>;
}

export const say = (text: string): Reply => ({ text });
export const call = (name: string, args: unknown): Reply => ({ calls: [{ name, args }] });
export const fail = (status: number, error: unknown, headers = {}) => Response.json({ error }, { status, headers });

/** A 200 whose body arrives in exactly these pieces. */
export function raw(...pieces: (string | Uint8Array)[]): Response {
  return new Response(streamOf(pieces));
}

export class ScriptedModel {
  readonly requests: Seen[] = [];
  readonly lookups: Seen[] = [];
  readonly origin: string;
  /** How many replies the client hung up on. */
  hangUps = 0;
  readonly #abort = new AbortController();

  constructor(public script: Script = [], readonly options: ServerOptions = {}) {
    const listen = { hostname: "127.0.0.1", port: options.port ?? 0, signal: this.#abort.signal, onListen() {} };
    this.origin = `http://127.0.0.1:${Deno.serve(listen, (request) => this.#handle(request)).addr.port}`;
  }

  /** The text of each tool result in the newest request. */
  get results(): string[] {
    return this.messages.filter(({ role }) => role === "tool").map(({ content }) => content);
  }

  // deno-lint-ignore no-explicit-any
  get messages(): any[] {
    return this.requests.at(-1)!.body.messages;
  }

  stop() {
    this.#abort.abort();
  }

  async #handle(request: Request): Promise<Response> {
    const bytes = await request.bytes();
    const path = new URL(request.url).pathname;
    const body = bytes.length ? JSON.parse(new TextDecoder().decode(bytes)) : {};
    const seen = { path, headers: request.headers, bytes: bytes.length, body };
    const ollama = this.options.wire === "ollama";
    const wires = {
      "/v1/chat/completions": openAiFrames,
      "/v1/messages": messagesFrames,
      "/v1/responses": responsesFrames,
    };
    const framesOf = (ollama ? { "/api/chat": ollamaFrames } : wires)[path as never] as typeof openAiFrames | undefined;
    if (!framesOf) {
      this.lookups.push(seen);
      const route = { ...usualRoutes(this.options), ...this.options.routes }[path];
      const answer = typeof route === "function" ? route(body) : route;
      return answer instanceof Response ? answer : answer ? Response.json(answer) : fail(404, "not found");
    }
    const index = this.requests.push(seen) - 1;
    const reply = (Array.isArray(this.script) ? this.script[index] : await this.script(seen, index)) ?? say("Done.");
    if (reply instanceof Response) return reply;
    const [frames, last] = framesOf(reply, Math.ceil(seen.bytes / 4), index);
    return new Response(streamOf(reply.stop ? frames : [...frames, last], reply.stop === "hang", () => this.hangUps++));
  }
}

function usualRoutes({ wire, window = 32768 }: ServerOptions): Record<string, unknown> {
  if (wire !== "ollama") return { "/v1/models": { data: [{ id: MODEL, max_model_len: window }] } };
  return {
    "/api/version": { version: "0.24.0" },
    "/api/ps": { models: [] },
    "/api/tags": { models: [{ name: MODEL, size: 1e9 }] },
    "/api/show": shown(["completion", "tools"], window),
  };
}

export function shown(capabilities: string[], window = 32768, architecture = "llama") {
  return {
    capabilities,
    model_info: { "general.architecture": architecture, [`${architecture}.context_length`]: window },
  };
}

const pieces = (text = "") => text.match(/[^]{1,5}/gu) ?? [];
export const sse = (frame: unknown) => `data: ${JSON.stringify(frame)}\n\n`;
export const delta = (delta: unknown, finish_reason?: string) => sse({ choices: [{ delta, finish_reason }] });
export const line = (frame: unknown) => `${JSON.stringify(frame)}\n`;

function openAiFrames(reply: Reply, tokens: number, turn: number): [string[], string] {
  const calls = (reply.calls ?? []).flatMap(({ name, args }, index) => [
    delta({ tool_calls: [{ index, id: `call_${turn}_${index}`, function: { name } }] }),
    ...(typeof args === "string" ? args : JSON.stringify(args)).match(/[^]{1,200}/gu)!
      .map((part) => delta({ tool_calls: [{ index, function: { arguments: part } }] })),
  ]);
  const usage = {
    prompt_tokens: tokens,
    completion_tokens: 7,
    cost: reply.cost,
    prompt_tokens_details: { cached_tokens: reply.cached },
  };
  return [
    [
      ...pieces(reply.reasoning).map((reasoning) => delta({ reasoning })),
      ...pieces(reply.text).map((content) => delta({ content })),
      ...calls,
    ],
    delta({}, reply.finish ?? "stop") + sse({ choices: [], usage }) + "data: [DONE]\n\n",
  ];
}

function ollamaFrames(reply: Reply, tokens: number): [string[], string] {
  const message = (fields: unknown) => line({ message: fields, done: false });
  return [
    [
      ...pieces(reply.reasoning).map((thinking) => message({ thinking })),
      ...pieces(reply.text).map((content) => message({ content })),
      ...(reply.calls ?? []).map(({ name, args }) =>
        message({ tool_calls: [{ function: { name, arguments: args } }] })
      ),
    ],
    line({ done: true, done_reason: reply.finish ?? "stop", prompt_eval_count: tokens, eval_count: 7 }),
  ];
}

function streamOf(parts: (string | Uint8Array)[], hang = false, cancel = () => {}): ReadableStream<Uint8Array> {
  const waiting = [...parts];
  return new ReadableStream({
    async pull(controller) {
      const part = waiting.shift();
      if (part === undefined) return hang ? new Promise(() => {}) : controller.close();
      // Bytes are given where a test is about the split, so they must not travel together.
      if (typeof part !== "string") await new Promise((resolve) => setTimeout(resolve, 2));
      controller.enqueue(typeof part === "string" ? new TextEncoder().encode(part) : part);
    },
    cancel,
  });
}
