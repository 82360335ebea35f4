// OpenRouter's browser sign-in: OAuth with PKCE and a loopback callback.
import * as z from "zod/mini";
import { BrowserCallback, whyNoCode } from "../../platform/browser_callback.ts";
import { KolkError } from "../../protocol/errors.ts";
import { randomId } from "../../util/ids.ts";
import type { ProviderDeps } from "../provider.ts";
import { serviceEndpoint } from "./api.ts";

const RETRY_HINT = "Run /key login again, or add a key with /key openrouter.";

/** Returns a new API key. `show` receives the URL that the user must open. */
export async function signIn(deps: ProviderDeps, show: (url: string) => void, signal: AbortSignal): Promise<string> {
  const endpoint = serviceEndpoint("openrouter", deps, { keyRemedy: RETRY_HINT });
  const verifier = base64url(crypto.getRandomValues(new Uint8Array(32)));
  const challenge = base64url(
    new Uint8Array(await crypto.subtle.digest("SHA-256", new TextEncoder().encode(verifier))),
  );
  const path = `/${randomId(16)}`;
  using callback = new BrowserCallback(({ pathname }) => pathname === path);
  const callback_url = `http://localhost:${callback.port}${path}`;
  const query = { callback_url, code_challenge: challenge, code_challenge_method: "S256" };
  const called = callback.wait(deps.clock.sleep, signal);
  show(`${endpoint.url.origin}/auth?${new URLSearchParams(query)}`);
  const code = (await called)?.get("code");
  if (!code) throw new KolkError(`The sign-in ${whyNoCode(await called)}. ${RETRY_HINT}`);
  const proof = { code, code_verifier: verifier, code_challenge_method: "S256" };
  return (await endpoint.query("/auth/keys", z.object({ key: z.string() }), signal, proof)).key;
}

function base64url(bytes: Uint8Array): string {
  return bytes.toBase64({ alphabet: "base64url", omitPadding: true });
}
