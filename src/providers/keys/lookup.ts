import { KolkError, messageOf } from "../../protocol/errors.ts";
import { KeyHandle } from "../../safety/secrets/key_handle.ts";
import type { ProviderDeps } from "../provider.ts";
import { endpointOwner, type KeyOwner } from "./owners.ts";
import { KeyStore } from "./key_store.ts";
import { CredentialsFile, type Entry } from "./credentials_file.ts";
import type { Environment } from "../../platform/environment.ts";
import { describeKeyFormat, isWellFormed, type KeyFormat, keyFormatOf, maskOf } from "./formats.ts";

type KeySources = Pick<ProviderDeps, "env" | "paths">;

/** What stands for a stored key wherever it is masked. */
export const STORED_KEY = "STORED_API_KEY";

/** Each link is looked at only when it is asked for. The keychain is not opened. */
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

/** The link whose key counts. It throws where the chain breaks before one. */
export function findKeyLink(
  owner: KeyOwner,
  deps: KeySources,
  named = false,
): KeyLink & { state: "holds" } | undefined {
  const link = linksOf(owner, deps, named).find(endsChain);
  if (link?.state === "broken") throw new KolkError(link.why);
  return link?.state === "holds" ? link : undefined;
}

/** From here on, the session masks that key. */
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

/** The key of one of the user's `endpoints`. `variable` is its `apiKeyEnv`. */
export async function endpointKey(
  { name, url, variable }: { name: string; url: URL; variable: string | undefined },
  deps: ProviderDeps,
): Promise<KeyHandle | undefined> {
  const owner = endpointOwner(name, url, variable);
  // The keychain has a deadline of its own.
  const key = await keyFor(owner, deps, new AbortController().signal);
  const stored = key ? undefined : lookInStore(owner, deps);
  if (stored?.state === "passed") {
    deps.warn(`The key of ${name} is not sent to ${url.origin}, since ${stored.why}. /key ${name} gives it one.`);
  }
  return key;
}

// Which key counts for whom. Nothing here reads a file.

export const GENERAL_KEY_VARIABLE = "KOLK_API_KEY";
export const KEY_STORE = "the store";

/** One place in the chain. The first that `holds` a key or is `broken` ends it. */
export type KeyLink =
  & { source: string }
  & (
    | { state: "empty" }
    /** It has a key, but for somebody else. */
    | { state: "passed"; why: string }
    | { state: "broken"; why: string }
    | { state: "holds"; mask: string; entry?: Entry }
  );

export function sourcesOf({ service, variables }: KeyOwner): string[] {
  // An endpoint's own key goes first, since one general key cannot be right for several.
  return [
    ...new Set(
      service ? [GENERAL_KEY_VARIABLE, ...variables, KEY_STORE] : [...variables, KEY_STORE, GENERAL_KEY_VARIABLE],
    ),
  ];
}

export function endsChain({ state }: KeyLink): boolean {
  return state === "holds" || state === "broken";
}

/** `named` is set where the user gave the holder's address as their server. */
export function variableLink(source: string, env: Environment, owner: KeyOwner, named: boolean): KeyLink {
  const key = env[source]?.trim();
  if (!key) return { source, state: "empty" };
  const format = keyFormatOf(key);
  const isOwn = named || owner.variables.includes(source);
  // A service's variable is often borrowed for a gateway, and then holds that gateway's key.
  const isAstray = owner.service !== undefined && ("title" in format || format.kind === "credential");
  if ((!isOwn || isAstray) && !fits(format, owner)) {
    return { source, state: "passed", why: `it is ${describeKeyFormat(format)}` };
  }
  const broken = (why: string): KeyLink => ({ source, state: "broken", why: `${source} holds ${why}` });
  if (format.kind === "subscription") {
    return broken(`${format.what}, which kolk never uses. Unset it, and see /plogin.`);
  }
  if (!isWellFormed(key)) return broken("a space or a character that no key has. Set it again.");
  return { source, state: "holds", mask: maskOf(key) };
}

function fits(format: KeyFormat, { service, boundTo }: KeyOwner): boolean {
  if (service) return format.kind === "service" && format.service === service;
  return format.kind === "unknown" || (format.kind === "foreign" && new URL(format.address).origin === boundTo);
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
  const why = `What credentials.json has for ${name} is no API key. Give it again with /key ${name}.`;
  return { source, state: "broken", why };
}
