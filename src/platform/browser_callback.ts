import { abortable, type Sleep } from "../util/time.ts";

const SIGN_IN_MINUTES = 5;

/** Listens on loopback for the redirect that ends a sign-in in the browser. */
export class BrowserCallback implements Disposable {
  readonly port: number;
  readonly #server: Deno.HttpServer<Deno.NetAddr>;
  readonly #called = Promise.withResolvers<URLSearchParams | undefined>();

  /** `isGenuine` must check for something random, so that no other page in the browser can call back. */
  constructor(isGenuine: (url: URL) => boolean, port = 0) {
    this.#server = Deno.serve({ hostname: "127.0.0.1", port, onListen(): void {} }, (request, { completed }) => {
      const url = new URL(request.url);
      if (!isGenuine(url)) return new Response("Not found.", { status: 404 });
      completed.catch(() => {}).then(() => this.#called.resolve(url.searchParams));
      return new Response(
        url.searchParams.get("code") ? "You can close this page and go back to kolk." : "kolk was not granted access.",
      );
    });
    this.port = this.#server.addr.port;
  }

  /** Returns the parameters of the redirect, or undefined if none came in time. */
  async wait(sleep: Sleep, signal: AbortSignal): Promise<URLSearchParams | undefined> {
    const waiting = new AbortController();
    sleep(SIGN_IN_MINUTES * 60_000, waiting.signal).then(() => this.#called.resolve(undefined), () => {});
    return await abortable(this.#called.promise, signal).finally(() => waiting.abort());
  }

  [Symbol.dispose](): void {
    // Not awaited, because a browser may hold a connection open.
    this.#server.shutdown().catch(() => {});
    this.#server.unref();
  }
}

/** Completes "The sign-in …" for a redirect without a code. */
export function whyNoCode(parameters: URLSearchParams | undefined): string {
  return parameters ? "was declined" : `was not finished within ${SIGN_IN_MINUTES} minutes`;
}
