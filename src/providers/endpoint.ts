import type * as z from "zod/mini";
import type { Api } from "../protocol/choices.ts";
import { KolkError } from "../protocol/errors.ts";
import type { KeyHandle } from "../safety/secrets/key_handle.ts";
import { LineSplitter } from "../util/streams.ts";
import { startTimer } from "../util/time.ts";
import { parseJson } from "../util/validate.ts";
import { brokenStreamError, classify, ProviderError } from "./errors.ts";

/** A hosted model that sends nothing for this long has been lost. A local one may still be reading. */
export const HOSTED_SILENCE_MS = 300_000;
/** The timeout for metadata requests. */
const LOOKUP_LIMIT_MS = 10_000;
const BUSY_OR_FAILING = [429, 500, 502, 503, 504];
const LINGER_MS = 1000;
const BUFFER_BYTES = 16_384;
const REDIRECTS = [301, 302, 303, 307, 308];
const MAX_REDIRECTS = 10;

export interface EndpointOptions {
  key?: KeyHandle;
  /** The advice shown when the server is unreachable. */
  remedy: string;
  /** The advice shown when the key is rejected. */
  keyRemedy?: string;
  /** The API to use, if it is known. It also decides how the key is sent. */
  api?: Api;
  /** The user's own headers. Like the key, they are not sent to another origin. */
  headers?: Readonly<Record<string, KeyHandle>>;
}

/** An HTTP client for one model server. Its `name` has no credentials, so it is safe to show and store. */
export class HttpEndpoint {
  readonly name: string;
  readonly api: Api | undefined;

  constructor(readonly url: URL, private readonly options: EndpointOptions) {
    this.name = url.origin + url.pathname.replace(/\/+$/, "");
    this.api = options.api;
  }

  at(url: URL): HttpEndpoint {
    return new HttpEndpoint(url, this.options);
  }

  /**
   * Makes a metadata request. Returns undefined if the route is missing or the response has another shape. Throws if
   * the server is busy or failing, because then the route may well exist.
   */
  tryQuery<T>(path: string, schema: z.ZodMiniType<T>, signal: AbortSignal, body?: unknown): Promise<T | undefined> {
    return this.#request(path, schema, signal, body, ({ status }) => BUSY_OR_FAILING.includes(status));
  }

  /** Like `tryQuery`, for a route that must exist: any failure throws. */
  async query<T>(path: string, schema: z.ZodMiniType<T>, signal: AbortSignal, body?: unknown): Promise<T> {
    const answer = await this.#request(path, schema, signal, body, ({ ok }) => !ok);
    if (answer !== undefined) return answer;
    throw new ProviderError("transient", `Cannot parse the response from ${this.name}. ${this.options.remedy}`);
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

  /**
   * Posts JSON and streams the response to `onText`, which returns true once the reply is complete. It fails if the
   * server sends nothing for `silenceMs`.
   */
  async stream(
    path: string,
    json: string,
    onText: (text: string) => boolean,
    signal: AbortSignal,
    silenceMs?: number,
  ): Promise<void> {
    if (!silenceMs) return await this.#stream(path, json, onText, signal);
    const silence = new AbortController();
    const giveUp = (): void =>
      silence.abort(new ProviderError("transient", `${this.name} sent nothing for ${silenceMs / 1000} s. Try again.`));
    let stopTimer = startTimer(silenceMs, giveUp);
    const onPiece = (text: string): boolean => {
      stopTimer();
      stopTimer = startTimer(silenceMs, giveUp);
      return onText(text);
    };
    await this.#stream(path, json, onPiece, AbortSignal.any([signal, silence.signal])).finally(() => stopTimer());
  }

  async #stream(path: string, json: string, onText: (text: string) => boolean, signal: AbortSignal): Promise<void> {
    const response = await this.#send(path, json, signal).catch((error) => {
      signal.throwIfAborted();
      throw error instanceof ProviderError ? error : this.#unreachable(error);
    });
    if (!response.ok || !response.body) throw await this.#failure(response);
    // The default reader would allocate a new 64 kB buffer for every chunk.
    const reader = response.body.getReader({ mode: "byob" });
    const decoder = new TextDecoder();
    // Closing the connection is also what makes a server stop generating.
    const hangUp = (): Promise<void> => reader.cancel().catch(() => {});
    let stopWaiting: (() => void) | undefined;
    try {
      let chunk = await reader.read(new Uint8Array(BUFFER_BYTES));
      for (; !chunk.done; chunk = await reader.read(new Uint8Array(chunk.value.buffer))) {
        // Reading on collects the usage and keeps the connection reusable, but only for a short time.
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

  /** Like `stream`, for a response of JSON lines. `onFrame` returns true for the final frame. */
  async streamFrames<T>(
    path: string,
    json: string,
    schema: z.ZodMiniType<T>,
    onFrame: (frame: T) => boolean,
    signal: AbortSignal,
    silenceMs?: number,
  ): Promise<void> {
    const lines = new LineSplitter();
    let isDone = false;
    const take = (line: string): void => {
      const frame = readFrame(line, schema, this.name);
      if (frame && onFrame(frame)) isDone = true;
    };
    await this.stream(path, json, (piece) => (lines.add(piece).forEach(take), isDone), signal, silenceMs);
    take(lines.unfinished);
  }

  async #failure(response: Response): Promise<ProviderError> {
    const detail = await response.text().catch(() => "");
    const { key, headers = {} } = this.options;
    const secrets = [key ?? [], Object.values(headers)].flat();
    const text = secrets.reduce((masked, secret) => secret.maskIn(masked), detail);
    const [retryAfter, reset] = ["retry-after", "x-ratelimit-reset"].map((name) => response.headers.get(name));
    const { origin } = URL.parse(response.url) ?? this.url;
    const keyRemedy = this.options.key && origin !== this.url.origin
      ? `The server redirects to ${origin}, and keys are not forwarded. If you trust that address, use it directly.`
      : this.options.keyRemedy;
    const body = parseJson(text) ?? text;
    return classify({ server: this.name, status: response.status, body, retryAfter, reset, keyRemedy });
  }

  /** Follows redirects manually, because `fetch` would forward a key in a custom header to another host. */
  async #send(path: string, body: string | undefined, signal: AbortSignal): Promise<Response> {
    let url = new URL(this.url.href.replace(/\/*(\?.*)?$/, (_, query: string = "") => path + query));
    let isOwnOrigin = true;
    for (let hops = 0; hops <= MAX_REDIRECTS; hops++) {
      const headers = this.#headers(isOwnOrigin);
      const method = body === undefined ? "GET" : "POST";
      const response = await fetch(url, { method, headers, body, signal, redirect: "manual" });
      const location = REDIRECTS.includes(response.status) && response.headers.get("location");
      if (!location) return response;
      await response.body?.cancel();
      const next = URL.parse(location, url);
      if (!next || !/^https?:$/.test(next.protocol)) break;
      isOwnOrigin &&= next.origin === url.origin;
      if (response.status < 307) body = undefined;
      url = next;
    }
    throw new ProviderError("rejected", `${this.name} redirects in a loop or to an invalid URL. Check its address.`);
  }

  #headers(withSecrets: boolean): Headers {
    const { api, key, headers: own = {} } = this.options;
    const headers = new Headers({ "content-type": "application/json" });
    if (api === "messages") headers.set("anthropic-version", "2023-06-01");
    if (!withSecrets) return headers;
    if (key && api === "messages") headers.set("x-api-key", key.reveal());
    else if (key) headers.set("authorization", `Bearer ${key.reveal()}`);
    for (const [name, value] of Object.entries(own)) headers.set(name, value.reveal());
    return headers;
  }

  #unreachable(error: unknown): ProviderError {
    const detail = `${error} ${error instanceof Error ? error.cause : ""}`;
    if (!/certificate/i.test(detail)) {
      return new ProviderError("unreachable", `Cannot connect to ${this.name}. ${this.options.remedy}`);
    }
    const why = /expired/i.test(detail)
      ? "has expired. Check this machine's clock, or have the certificate renewed."
      : /not ?valid ?for ?name/i.test(detail)
      ? "is for another host name. Use the name that it was issued for."
      : /CaUsedAsEndEntity/.test(detail)
      ? "is marked as an authority's. Issue it again with basicConstraints=CA:FALSE, and set SSL_CERT_FILE to it."
      : "is not trusted. If a private authority issued it, SSL_CERT_FILE must name a readable PEM file of that authority.";
    return new ProviderError("unreachable", `Cannot connect to ${this.name}: its TLS certificate ${why}`);
  }
}

/**
 * Parses one frame of a stream, skipping anything that is not a JSON object. A corrupt frame fails the whole reply,
 * because it may have held part of a file.
 */
export function readFrame<T>(data: string, schema: z.ZodMiniType<T>, server: string): T | undefined {
  if (!data.trimStart().startsWith("{")) return undefined;
  const frame = schema.safeParse(parseJson(data));
  if (!frame.success) throw brokenStreamError(server);
  return frame.data;
}
