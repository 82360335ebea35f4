// Signs in to remote MCP servers. The SDK runs the protocol, and kolk keeps what it needs to remember.
import {
  auth,
  type AuthProvider,
  extractWWWAuthenticateParams,
  type OAuthClientProvider,
  type OAuthDiscoveryState,
  type StoredOAuthClientInformation,
  type StoredOAuthTokens,
} from "@modelcontextprotocol/client";
import * as z from "zod/mini";
import type { Paths } from "../../config/paths.ts";
import { BrowserCallback, whyNoCode } from "../../platform/browser_callback.ts";
import { KolkError } from "../../protocol/errors.ts";
import { CredentialsFile } from "../../providers/keys/credentials_file.ts";
import { KeyHandle } from "../../safety/secrets/key_handle.ts";
import { randomId } from "../../util/ids.ts";
import { sleep } from "../../util/time.ts";
import type { RemoteAddress } from "./server_config.ts";
import { fetchOnce } from "./transports.ts";

export interface OAuthDeps {
  paths: Paths;
  maskKey(key: KeyHandle): void;
}

interface SignIn {
  redirectUrl: string;
  client?: StoredOAuthClientInformation;
  tokens?: StoredOAuthTokens;
  discovery?: OAuthDiscoveryState;
}

const signInSchema = z.looseObject({
  redirectUrl: z.string(),
  tokens: z.looseObject({ access_token: z.string(), refresh_token: z.optional(z.string()) }),
});

export class SignInNeeded extends KolkError {}

/** Returns the stored token for each request, and renews it when the server rejects it. It never opens a browser. */
export function storedSignIn({ url }: RemoteAddress, deps: OAuthDeps): AuthProvider {
  const file = new CredentialsFile(deps.paths);
  // Another kolk may have renewed the token.
  const read = (): SignIn | undefined =>
    masked(signInSchema.safeParse(file.signIn(url.href)).data as SignIn | undefined, deps);
  return {
    token: () => Promise.try(() => read()?.tokens?.access_token),
    async onUnauthorized(): Promise<void> {
      const signIn = read();
      if (!signIn?.tokens?.refresh_token) throw new SignInNeeded("no token");
      const refuse = (): never => {
        throw new SignInNeeded("the token has expired");
      };
      await auth(providerFor(signIn, "", refuse), { serverUrl: url, fetchFn: fetchOnce });
      await file.putSignIn(url.href, masked(signIn, deps));
    },
  };
}

/** Has the user sign in with a browser, and stores the result. `show` receives the address to open. */
export async function signInTo(
  { url, oauth }: RemoteAddress,
  deps: OAuthDeps,
  show: (address: string) => void,
  signal: AbortSignal,
): Promise<void> {
  const state = randomId(24);
  using callback = new BrowserCallback(({ searchParams }) => searchParams.get("state") === state, oauth.callbackPort);
  const fetchFn = (address: string | URL, init?: RequestInit): Promise<Response> =>
    fetchOnce(address, { ...init, signal });
  // The server's refusal names its authorization server, and the scopes to ask for.
  const refusal = await fetchFn(url, { method: "POST", headers: { "content-type": "application/json" }, body: "{}" });
  await refusal.body?.cancel();
  const { resourceMetadataUrl, scope = oauth.scopes } = extractWWWAuthenticateParams(refusal);
  const options = { serverUrl: url, resourceMetadataUrl, scope: oauth.scopes ?? scope, fetchFn };
  const signIn: SignIn = {
    redirectUrl: `http://localhost:${callback.port}/callback`,
    client: oauth.clientId ? { client_id: oauth.clientId, client_secret: oauth.clientSecret } : undefined,
  };
  const provider = providerFor(signIn, state, ({ href, protocol }) => {
    // The address goes to a program that opens any kind.
    if (!/^https?:$/.test(protocol)) throw new KolkError("its sign-in page is not an http or https address");
    show(href);
  });
  await auth(provider, options);
  const parameters = await callback.wait(sleep, signal);
  const authorizationCode = parameters?.get("code");
  if (!authorizationCode) throw new KolkError(`the sign-in ${whyNoCode(parameters)}`);
  await auth(provider, { ...options, authorizationCode, iss: parameters?.get("iss") ?? undefined });
  await new CredentialsFile(deps.paths).putSignIn(url.href, masked(signIn, deps));
}

function providerFor(signIn: SignIn, state: string, redirect: (address: URL) => void): OAuthClientProvider {
  let verifier = "";
  return {
    redirectUrl: signIn.redirectUrl,
    sdkLogger: {},
    clientMetadata: {
      client_name: "kolk",
      redirect_uris: [signIn.redirectUrl],
      grant_types: ["authorization_code", "refresh_token"],
      response_types: ["code"],
      token_endpoint_auth_method: "none",
    },
    state: () => state,
    clientInformation: () => signIn.client,
    saveClientInformation: (client) => void (signIn.client = client),
    tokens: () => signIn.tokens,
    saveTokens: (tokens) => void (signIn.tokens = tokens),
    invalidateCredentials: () => void (signIn.tokens = undefined),
    discoveryState: () => signIn.discovery,
    saveDiscoveryState: (discovery) => void (signIn.discovery = discovery),
    codeVerifier: () => verifier,
    saveCodeVerifier: (given) => void (verifier = given),
    redirectToAuthorization: redirect,
  };
}

function masked(signIn: SignIn | undefined, { maskKey }: OAuthDeps): SignIn | undefined {
  for (const token of [signIn?.tokens?.access_token, signIn?.tokens?.refresh_token]) {
    if (token) maskKey(new KeyHandle("MCP_TOKEN", token));
  }
  return signIn;
}
