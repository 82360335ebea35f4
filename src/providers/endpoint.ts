import type * as z from "zod/mini";
import { startTimer, within } from "../platform/time.ts";
import { KolkError } from "../protocol/errors.ts";
import { parseJson } from "../protocol/validate.ts";
import { brokenStreamError, classify, ProviderError } from "./errors.ts";

/** Questions about a server are answered at once. Only a reply may take minutes, and it has no deadline. */
const LOOKUP_LIMIT_MS = 10_000;
const BUSY_OR_FAILING = [429, 500, 502, 503, 504];

/** After a `whole` reply only its usage may follow; when it is `over`, nothing. */
export type Progress = "partial" | "whole" | "over";
const LINGER_MS = { whole: 2000, over: 200 };

export interface EndpointOptions {
  key?: string;
  /** What to do when nothing answers. */
  remedy: string;
}

/** HTTP to one server. */
export class Endpoint {
  /** The address without any credentials in it, fit to show and to store. */
  readonly name: string;
  readonly #headers: Record<string, string>;

  constructor(readonly url: URL, private readonly options: EndpointOptions) {
    this.name = url.origin + url.pathname.replace(/\/+$/, "");
    this.#headers = {
      "content-type": "application/json",
      ...(options.key && { authorization: `Bearer ${options.key}` }),
    };
  }

  at(url: URL): Endpoint {
    return new Endpoint(url, this.options);
  }

  /**
   * Asks a short question. Undefined when the server has no such route or answers in another shape.
   * It throws when the server is busy or failing, since that says nothing of the route.
   */
  async lookUp<T>(path: string, schema: z.ZodMiniType<T>, signal: AbortSignal, body?: unknown): Promise<T | undefined> {
    const deadline = new AbortController();
    const cancel = startTimer(LOOKUP_LIMIT_MS, () => deadline.abort());
    try {
      const json = body === undefined ? undefined : JSON.stringify(body);
      const response = await this.#send(path, json, AbortSignal.any([signal, deadline.signal]));
      if (BUSY_OR_FAILING.includes(response.status)) throw await this.#failure(response);
      const text = await response.text();
      return response.ok ? schema.safeParse(parseJson(text)).data : undefined;
    } catch (error) {
      signal.throwIfAborted();
      throw error instanceof ProviderError ? error : this.#unreachable(error);
    } finally {
      cancel();
    }
  }

  /** Posts JSON and hands over the reply's text as it arrives. `onText` says how far the reply has come. */
  async stream(path: string, json: string, onText: (text: string) => Progress, signal: AbortSignal): Promise<void> {
    const response = await this.#send(path, json, signal).catch((error) => {
      signal.throwIfAborted();
      throw this.#unreachable(error);
    });
    if (!response.ok || !response.body) throw await this.#failure(response);
    const reader = response.body.getReader();
    const decoder = new TextDecoder();
    let progress: Progress = "partial";
    try {
      while (true) {
        // Reading to the end keeps the connection for the next request, but a server that lingers is not waited for.
        const chunk: ReadableStreamReadResult<Uint8Array> | undefined = progress === "partial"
          ? await reader.read()
          : await within(LINGER_MS[progress], reader.read()).catch(() => undefined);
        if (chunk?.done) return;
        if (!chunk || progress === "over") break;
        progress = onText(decoder.decode(chunk.value, { stream: true }));
      }
    } catch (error) {
      signal.throwIfAborted();
      throw error instanceof KolkError ? error : brokenStreamError(this.name);
    } finally {
      // Hanging up is what makes a server stop generating.
      await reader.cancel().catch(() => {});
    }
  }

  async #failure(response: Response): Promise<ProviderError> {
    const text = await response.text().catch(() => "");
    const retryAfter = response.headers.get("retry-after");
    return classify({ server: this.name, status: response.status, body: parseJson(text) ?? text, retryAfter });
  }

  #send(path: string, body: string | undefined, signal: AbortSignal): Promise<Response> {
    const url = this.url.href.replace(/\/*(\?.*)?$/, (_, query: string = "") => path + query);
    return fetch(url, { method: body === undefined ? "GET" : "POST", headers: this.#headers, body, signal });
  }

  #unreachable(error: unknown): ProviderError {
    const detail = `${error} ${error instanceof Error ? error.cause : ""}`;
    const why = /certificate/i.test(detail) ? " (its TLS certificate is not trusted)" : "";
    return new ProviderError("unreachable", `Nothing answers at ${this.name}${why}. ${this.options.remedy}`);
  }
}
