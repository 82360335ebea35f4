import type { Environment } from "../../platform/environment.ts";
import { KolkError, messageOf } from "../../protocol/errors.ts";
import { KeyHandle } from "../../safety/secrets/key_handle.ts";
import type { ProviderDeps } from "../provider.ts";
import { CredentialsFile, type Entry } from "./credentials_file.ts";
import { addressIn, describeKeyFormat, isWellFormed, type KeyFormat, keyFormatOf, maskOf } from "./formats.ts";
import { KeyStore } from "./key_store.ts";
import { endpointOwner, type KeyOwner } from "./owners.ts";

type KeySources = Pick<ProviderDeps, "env" | "paths">;

/** The name shown in place of a stored key when it is masked. */
export const STORED_KEY = "STORED_API_KEY";

/** Lazily checks each place where a key may be, in order of precedence. The keychain is not opened. */
export function* linksOf(owner: KeyOwner, deps: KeySources, named = false): Generator<KeyLink> {
  for (const source of sourcesOf(owner)) {
    yield source === KEY_STORE ? lookInStore(owner, deps) : variableLink(source, deps.env, owner, named);
  }
}

function lookInStore(owner: KeyOwner, { paths }: KeySources): KeyLink {
  try {
    return storeLink(new CredentialsFile(paths).entries().get(owner.id), owner);
  } catch (error) {
    return { source: KEY_STORE, state: "broken", why: messageOf(error) };
  }
}

/** Returns the link that supplies the key. Throws if a broken link comes first. */
export function findKeyLink(
  owner: KeyOwner,
  deps: KeySources,
  named = false,
): KeyLink & { state: "holds" } | undefined {
  const link = linksOf(owner, deps, named).find(endsChain);
  if (link?.state === "broken") throw new KolkError(link.why);
  return link?.state === "holds" ? link : undefined;
}

/** Returns the owner's key, which the session masks from then on. */
export async function keyFor(
  owner: KeyOwner,
  deps: ProviderDeps,
  signal: AbortSignal,
  named = false,
): Promise<KeyHandle | undefined> {
  const { source, entry } = findKeyLink(owner, deps, named) ?? {};
  if (!source) return undefined;
  const key = entry
    ? new KeyHandle(STORED_KEY, await new KeyStore(deps, signal).open(entry))
    : new KeyHandle(source, deps.env[source]?.trim() ?? "");
  deps.maskKey(key);
  return key;
}

/** Returns the key for one of the user's `endpoints`. `variable` is its `apiKeyEnv`. */
export async function endpointKey(
  { name, url, variable }: { name: string; url: URL; variable: string | undefined },
  deps: ProviderDeps,
): Promise<KeyHandle | undefined> {
  const owner = endpointOwner(name, url, variable);
  // The keychain has its own timeout, so no signal is needed.
  const key = await keyFor(owner, deps, new AbortController().signal);
  const stored = key ? undefined : lookInStore(owner, deps);
  if (stored?.state === "passed") {
    deps.warn(`The key for ${name} is not sent to ${url.origin} because ${stored.why}. Run /key ${name} to set one.`);
  }
  return key;
}

export const GENERAL_KEY_VARIABLE = "KOLK_API_KEY";
export const KEY_STORE = "key store";

/** One place in the lookup chain. The lookup stops at the first link that holds a key or is broken. */
export type KeyLink =
  & { source: string }
  & (
    | { state: "empty" }
    /** There is a key here, but it belongs to another provider. */
    | { state: "passed"; why: string }
    | { state: "broken"; why: string }
    | { state: "holds"; mask: string; entry?: Entry }
  );

export function sourcesOf({ service, variables }: KeyOwner): string[] {
  // An endpoint's own key comes first, because one general key cannot suit several endpoints.
  return [
    ...new Set(
      service ? [GENERAL_KEY_VARIABLE, ...variables, KEY_STORE] : [...variables, KEY_STORE, GENERAL_KEY_VARIABLE],
    ),
  ];
}

export function endsChain({ state }: KeyLink): boolean {
  return state === "holds" || state === "broken";
}

/** `named` means the user gave the owner's address as their server. */
export function variableLink(source: string, env: Environment, owner: KeyOwner, named: boolean): KeyLink {
  const key = env[source]?.trim();
  if (!key) return { source, state: "empty" };
  const format = keyFormatOf(key);
  const isOwn = named || owner.variables.includes(source);
  // Users often put a gateway's key in a service's variable, and that key must not go to the service.
  const isForOtherProvider = owner.service !== undefined && ("title" in format || format.kind === "credential");
  if ((!isOwn || isForOtherProvider) && !fits(format, owner)) {
    return { source, state: "passed", why: `it is ${describeKeyFormat(format)}` };
  }
  const broken = (why: string): KeyLink => ({ source, state: "broken", why: `${source} contains ${why}` });
  if (format.kind === "subscription") {
    return broken(`${format.what}, which kolk never uses. Unset it, and see /plogin.`);
  }
  if (!isWellFormed(key)) return broken("a space or an invalid character. Set it again.");
  return { source, state: "holds", mask: maskOf(key) };
}

function fits(format: KeyFormat, { service, boundTo }: KeyOwner): boolean {
  if (service) return format.kind === "service" && format.service === service;
  return format.kind === "unknown" || URL.parse(addressIn(format) ?? "")?.origin === boundTo;
}

export function storeLink(entry: Entry | undefined, { name, boundTo }: KeyOwner): KeyLink {
  const source = KEY_STORE;
  if (!entry) return { source, state: "empty" };
  if (entry.origin !== boundTo) {
    return { source, state: "passed", why: `it was stored for ${entry.origin ?? "another address"}` };
  }
  if (entry.backend === "keychain") return { source, state: "holds", mask: entry.mask, entry };
  if (isWellFormed(entry.key) && keyFormatOf(entry.key).kind !== "subscription") {
    return { source, state: "holds", mask: maskOf(entry.key), entry };
  }
  const why = `The entry for ${name} in credentials.json is not a valid API key. Set it again with /key ${name}.`;
  return { source, state: "broken", why };
}
