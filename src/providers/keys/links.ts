// Which key counts for whom. Nothing here reads a file.
import type { Environment } from "../../platform/environment.ts";
import type { Holder } from "./holders.ts";
import type { Entry } from "./manifest.ts";
import { describeShape, isWellFormed, maskOf, type Shape, shapeOf } from "./shapes.ts";

export const GENERAL = "KOLK_API_KEY";
export const STORE = "the store";

/** One place in the chain. The first that `holds` a key or is `broken` ends it. */
export type Link =
  & { source: string }
  & (
    | { state: "empty" }
    /** It has a key, but for somebody else. */
    | { state: "passed"; why: string }
    | { state: "broken"; why: string }
    | { state: "holds"; mask: string; entry?: Entry }
  );

export function sourcesOf({ service, variables }: Holder): string[] {
  // An endpoint's own key goes first, since one general key cannot be right for several.
  return [...new Set(service ? [GENERAL, ...variables, STORE] : [...variables, STORE, GENERAL])];
}

export function endsChain({ state }: Link): boolean {
  return state === "holds" || state === "broken";
}

/** `named` is set where the user gave the holder's address as their server. */
export function variableLink(source: string, env: Environment, holder: Holder, named: boolean): Link {
  const key = env[source]?.trim();
  if (!key) return { source, state: "empty" };
  const shape = shapeOf(key);
  const isOwn = named || holder.variables.includes(source);
  // A service's variable is often borrowed for a gateway, and then holds that gateway's key.
  const isAstray = holder.service !== undefined && ("title" in shape || shape.kind === "credential");
  if ((!isOwn || isAstray) && !fits(shape, holder)) {
    return { source, state: "passed", why: `it is ${describeShape(shape)}` };
  }
  const broken = (why: string): Link => ({ source, state: "broken", why: `${source} holds ${why}` });
  if (shape.kind === "subscription") return broken(`${shape.what}, which kolk never uses. Unset it, and see /plogin.`);
  if (!isWellFormed(key)) return broken("a space or a character that no key has. Set it again.");
  return { source, state: "holds", mask: maskOf(key) };
}

function fits(shape: Shape, { service, boundTo }: Holder): boolean {
  if (service) return shape.kind === "service" && shape.service === service;
  return shape.kind === "unknown" || (shape.kind === "foreign" && new URL(shape.address).origin === boundTo);
}

export function storeLink(entry: Entry | undefined, { name, boundTo }: Holder): Link {
  const source = STORE;
  if (!entry) return { source, state: "empty" };
  if (entry.origin !== boundTo) {
    return { source, state: "passed", why: `it was stored for ${entry.origin ?? "another address"}` };
  }
  if (entry.backend === "keychain") return { source, state: "holds", mask: entry.mask, entry };
  if (isWellFormed(entry.key) && shapeOf(entry.key).kind !== "subscription") {
    return { source, state: "holds", mask: maskOf(entry.key), entry };
  }
  const why = `What credentials.json has for ${name} is no API key. Give it again with /key ${name}.`;
  return { source, state: "broken", why };
}
