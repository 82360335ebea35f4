// OpenRouter's browser sign-in: OAuth with PKCE and a loopback callback.
import * as z from "zod/mini";
import { KolkError } from "../../protocol/errors.ts";
import { randomId } from "../../util/ids.ts";
import { abortable } from "../../util/time.ts";
import type { ProviderDeps } from "../provider.ts";
import { serviceEndpoint } from "./api.ts";

const TIMEOUT_MINUTES = 5;
const RETRY_HINT = "Run /key login again, or add a key with /key openrouter.";

/** Returns a new API key. `show` receives the URL that the user must open. */
export async function signIn(deps: ProviderDeps, show: (url: string) => void, signal: AbortSignal): Promise<string> {
  const endpoint = serviceEndpoint("openrouter", deps, { keyRemedy: RETRY_HINT });
  const verifier = base64url(crypto.getRandomValues(new Uint8Array(32)));
  const challenge = base64url(
    new Uint8Array(await crypto.subtle.digest("SHA-256", new TextEncoder().encode(verifier))),
  );
  const code = await awaitCode(deps, signal, (callback) => {
    const query = { callback_url: callback, code_challenge: challenge, code_challenge_method: "S256" };
    show(`${endpoint.url.origin}/auth?${new URLSearchParams(query)}`);
  });
  const proof = { code, code_verifier: verifier, code_challenge_method: "S256" };
  return (await endpoint.query("/auth/keys", z.object({ key: z.string() }), signal, proof)).key;
}

async function awaitCode(
  { clock }: ProviderDeps,
  signal: AbortSignal,
  onListening: (callback: string) => void,
): Promise<string> {
  // A random path keeps other pages in the browser from calling back.
  const path = `/${randomId(16)}`;
  const { promise, resolve } = Promise.withResolvers<string | null | undefined>();
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen(): void {} }, (request, { completed }) => {
    const { pathname, searchParams } = new URL(request.url);
    if (pathname !== path) return new Response("Not found.", { status: 404 });
    const code = searchParams.get("code") || null;
    completed.catch(() => {}).then(() => resolve(code));
    return new Response(code ? "You can close this page and go back to kolk." : "kolk was not granted access.");
  });
  const waiting = new AbortController();
  try {
    clock.sleep(TIMEOUT_MINUTES * 60_000, waiting.signal).then(() => resolve(undefined), () => {});
    onListening(`http://localhost:${server.addr.port}${path}`);
    const code = await abortable(promise, signal);
    if (code) return code;
    const what = code === null ? "was declined" : `was not finished within ${TIMEOUT_MINUTES} minutes`;
    throw new KolkError(`The sign-in ${what}. ${RETRY_HINT}`);
  } finally {
    waiting.abort();
    // Not awaited, because a browser may hold a connection open.
    server.shutdown().catch(() => {});
    server.unref();
  }
}

function base64url(bytes: Uint8Array): string {
  return bytes.toBase64({ alphabet: "base64url", omitPadding: true });
}
