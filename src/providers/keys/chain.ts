import { KolkError, messageOf } from "../../protocol/errors.ts";
import { KeyHandle } from "../../safety/secrets/key_handle.ts";
import type { ProviderParts } from "../provider.ts";
import { endpointHolder, type Holder } from "./holders.ts";
import { KeyStore } from "./key_store.ts";
import { endsChain, type Link, sourcesOf, STORE, storeLink, variableLink } from "./links.ts";
import { CredentialsFile } from "./manifest.ts";

type Sources = Pick<ProviderParts, "env" | "paths">;

/** What stands for a stored key wherever it is masked. */
export const STORED_KEY = "STORED_API_KEY";

/** Each link is looked at only when it is asked for. The keychain is not opened. */
export function* linksOf(holder: Holder, parts: Sources, named = false): Generator<Link> {
  for (const source of sourcesOf(holder)) {
    yield source === STORE ? lookInStore(holder, parts) : variableLink(source, parts.env, holder, named);
  }
}

function lookInStore(holder: Holder, { paths }: Sources): Link {
  try {
    return storeLink(new CredentialsFile(paths).entries().get(holder.id), holder);
  } catch (error) {
    return { source: STORE, state: "broken", why: messageOf(error) };
  }
}

/** The link whose key counts. It throws where the chain breaks before one. */
export function hitFor(holder: Holder, parts: Sources, named = false): Link & { state: "holds" } | undefined {
  const link = linksOf(holder, parts, named).find(endsChain);
  if (link?.state === "broken") throw new KolkError(link.why);
  return link?.state === "holds" ? link : undefined;
}

/** From here on, the session masks that key. */
export async function keyFor(
  holder: Holder,
  parts: ProviderParts,
  signal: AbortSignal,
  named = false,
): Promise<KeyHandle | undefined> {
  const { source, entry } = hitFor(holder, parts, named) ?? {};
  if (!source) return undefined;
  const key = entry
    ? new KeyHandle(STORED_KEY, await new KeyStore(parts, signal).open(entry))
    : new KeyHandle(source, parts.env[source]?.trim() ?? "");
  parts.conceal(key);
  return key;
}

/** The key of one of the user's `endpoints`. `variable` is its `apiKeyEnv`. */
export async function endpointKey(
  { name, url, variable }: { name: string; url: URL; variable: string | undefined },
  parts: ProviderParts,
): Promise<KeyHandle | undefined> {
  const holder = endpointHolder(name, url, variable);
  // The keychain has a deadline of its own.
  const key = await keyFor(holder, parts, new AbortController().signal);
  const stored = key ? undefined : lookInStore(holder, parts);
  if (stored?.state === "passed") {
    parts.warn(`The key of ${name} is not sent to ${url.origin}, since ${stored.why}. /key ${name} gives it one.`);
  }
  return key;
}
