import type * as z from "zod/mini";
import { startTimer } from "../util/time.ts";
import { KolkError } from "../protocol/errors.ts";
import { parseJson } from "../util/validate.ts";
import type { KeyHandle } from "../safety/secrets/key_handle.ts";
import { brokenStreamError, classify, ProviderError } from "./errors.ts";

/** Questions about a server are answered at once. Only a reply may take minutes, and it has no deadline. */
const LOOKUP_LIMIT_MS = 10_000;
const BUSY_OR_FAILING = [429, 500, 502, 503, 504];
const LINGER_MS = 1000;
const BUFFER_BYTES = 16_384;
const REDIRECTS = [301, 302, 303, 307, 308];
const MAX_REDIRECTS = 10;

export interface EndpointOptions {
  key?: KeyHandle;
  /** What to do when nothing answers. */
  remedy: string;
  /** What to do when the key is refused. */
  keyRemedy?: string;
  /** The header that takes the key, where it is no bearer token. */
  keyHeader?: string;
  headers?: Record<string, string>;
}

/** HTTP to one server. */
export class HttpEndpoint {
  /** The address without any credentials in it, fit to show and to store. */
  readonly name: string;

  constructor(readonly url: URL, private readonly options: EndpointOptions) {
    this.name = url.origin + url.pathname.replace(/\/+$/, "");
  }

  at(url: URL): HttpEndpoint {
    return new HttpEndpoint(url, this.options);
  }

  /**
   * Asks a short question. Undefined when the server has no such route or answers in another shape.
   * It throws when the server is busy or failing, since that says nothing of the route.
   */
  tryQuery<T>(path: string, schema: z.ZodMiniType<T>, signal: AbortSignal, body?: unknown): Promise<T | undefined> {
    return this.#request(path, schema, signal, body, ({ status }) => BUSY_OR_FAILING.includes(status));
  }

  /** Asks a short question that the server is known to have an answer to. It throws for anything else. */
  async query<T>(path: string, schema: z.ZodMiniType<T>, signal: AbortSignal, body?: unknown): Promise<T> {
    const answer = await this.#request(path, schema, signal, body, ({ ok }) => !ok);
    if (answer !== undefined) return answer;
    throw new ProviderError("transient", `The answer of ${this.name} cannot be read. ${this.options.remedy}`);
  }

  async #request<T>(
    path: string,
    schema: z.ZodMiniType<T>,
    signal: AbortSignal,
    body: unknown,
    isFailure: (response: Response) => boolean,
  ): Promise<T | undefined> {
    const deadline = new AbortController();
    const cancel = startTimer(LOOKUP_LIMIT_MS, () => deadline.abort());
    try {
      const json = body === undefined ? undefined : JSON.stringify(body);
      const response = await this.#send(path, json, AbortSignal.any([signal, deadline.signal]));
      if (isFailure(response)) throw await this.#failure(response);
      const text = await response.text();
      return response.ok ? schema.safeParse(parseJson(text)).data : undefined;
    } catch (error) {
      signal.throwIfAborted();
      throw error instanceof ProviderError ? error : this.#unreachable(error);
    } finally {
      cancel();
    }
  }

  /** Posts JSON and hands over the reply's text as it arrives. `onText` says whether the reply is whole. */
  async stream(path: string, json: string, onText: (text: string) => boolean, signal: AbortSignal): Promise<void> {
    const response = await this.#send(path, json, signal).catch((error) => {
      signal.throwIfAborted();
      throw error instanceof ProviderError ? error : this.#unreachable(error);
    });
    if (!response.ok || !response.body) throw await this.#failure(response);
    // By default Deno would make a new buffer of 64 kB for every piece of a reply.
    const reader = response.body.getReader({ mode: "byob" });
    const decoder = new TextDecoder();
    // Hanging up is also what makes a server stop generating.
    const hangUp = (): Promise<void> => reader.cancel().catch(() => {});
    let stopWaiting: (() => void) | undefined;
    try {
      let chunk = await reader.read(new Uint8Array(BUFFER_BYTES));
      for (; !chunk.done; chunk = await reader.read(new Uint8Array(chunk.value.buffer))) {
        // Reading on gets the usage and keeps the connection, but a server that lingers is not waited for.
        if (onText(decoder.decode(chunk.value, { stream: true }))) stopWaiting ??= startTimer(LINGER_MS, hangUp);
      }
    } catch (error) {
      await hangUp();
      signal.throwIfAborted();
      if (!stopWaiting) throw error instanceof KolkError ? error : brokenStreamError(this.name);
    } finally {
      stopWaiting?.();
    }
  }

  async #failure(response: Response): Promise<ProviderError> {
    const said = await response.text().catch(() => "");
    const text = this.options.key?.maskIn(said) ?? said;
    const [retryAfter, reset] = ["retry-after", "x-ratelimit-reset"].map((name) => response.headers.get(name));
    const { origin } = URL.parse(response.url) ?? this.url;
    const keyRemedy = this.options.key && origin !== this.url.origin
      ? `It redirects to ${origin}, and a key never follows to another address. If you trust that one, name it.`
      : this.options.keyRemedy;
    const body = parseJson(text) ?? text;
    return classify({ server: this.name, status: response.status, body, retryAfter, reset, keyRemedy });
  }

  /** Redirects are followed here, since `fetch` would take a key in a header of another name along. */
  async #send(path: string, body: string | undefined, signal: AbortSignal): Promise<Response> {
    let url = new URL(this.url.href.replace(/\/*(\?.*)?$/, (_, query: string = "") => path + query));
    let { key } = this.options;
    const { keyHeader } = this.options;
    for (let hops = 0; hops <= MAX_REDIRECTS; hops++) {
      const headers = new Headers({ "content-type": "application/json", ...this.options.headers });
      if (key) headers.set(keyHeader ?? "authorization", `${keyHeader ? "" : "Bearer "}${key.reveal()}`);
      const method = body === undefined ? "GET" : "POST";
      const response = await fetch(url, { method, headers, body, signal, redirect: "manual" });
      const location = REDIRECTS.includes(response.status) && response.headers.get("location");
      if (!location) return response;
      await response.body?.cancel();
      const next = URL.parse(location, url);
      if (!next || !/^https?:$/.test(next.protocol)) break;
      if (next.origin !== url.origin) key = undefined;
      if (response.status < 307) body = undefined;
      url = next;
    }
    throw new ProviderError("rejected", `${this.name} redirects without end, or to no web address. Check its address.`);
  }

  #unreachable(error: unknown): ProviderError {
    const detail = `${error} ${error instanceof Error ? error.cause : ""}`;
    const why = /certificate/i.test(detail) ? " (its TLS certificate is not trusted)" : "";
    return new ProviderError("unreachable", `Nothing answers at ${this.name}${why}. ${this.options.remedy}`);
  }
}

/**
 * Reads one frame of a stream. What is no JSON object is noise, and unknown fields are ignored. A damaged frame
 * fails the reply, since it may have held a part of a file.
 */
export function readFrame<T>(data: string, schema: z.ZodMiniType<T>, server: string): T | undefined {
  if (!data.trimStart().startsWith("{")) return undefined;
  const frame = schema.safeParse(parseJson(data));
  if (!frame.success) throw brokenStreamError(server);
  return frame.data;
}
