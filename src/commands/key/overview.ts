// What /key, /key --why and /doctor say about keys: masks only.
import { tryOrUndefined } from "../../util/attempt.ts";
import { KolkError, messageOf } from "../../protocol/errors.ts";
import type { View } from "../../protocol/views.ts";
import { serviceAt } from "../../providers/hosted/services.ts";
import { endsChain, KEY_STORE, type KeyLink, linksOf } from "../../providers/keys/lookup.ts";
import { endpointId, ownerNamed, ownerNames } from "../../providers/keys/owners.ts";
import { KeyStore } from "../../providers/keys/key_store.ts";
import { CredentialsFile } from "../../providers/keys/credentials_file.ts";
import type { ProviderDeps } from "../../providers/provider.ts";
import type { CommandContext } from "../command.ts";

export const NO_KEY = "none";

function partsOf({ models }: CommandContext): ProviderDeps {
  return models.providers.deps;
}

export function placeOf(link: KeyLink): string {
  const backend = link.state === "holds" ? link.entry?.backend : undefined;
  return backend === "keychain" ? "the keychain" : backend ? "credentials.json" : link.source;
}

/** For each provider, the key that counts. */
export function keyStates(context: CommandContext): [provider: string, state: string][] {
  return ownerNames(context.settings).map((name) => {
    const links = chainOf(name, context);
    const hit = links.find(endsChain);
    const stored = links.find(({ source }) => source === KEY_STORE);
    if (hit?.state === "holds") return [name, `${hit.mask} from ${placeOf(hit)}`];
    if (hit?.state === "broken") return [name, `✗ ${hit.why}`];
    return [name, stored?.state === "passed" ? `✗ not sent, since ${stored.why}` : NO_KEY];
  });
}

export function listView(context: CommandContext): View {
  const current = ownerNames(context.settings).flatMap((name) => [name, endpointId(name)]);
  const orphans = [...new CredentialsFile(context.paths).entries().keys()].filter((id) => !current.includes(id))
    .map((id) => [id.replace(endpointId(""), ""), "stored, but not among the endpoints here"]);
  return { kind: "table", columns: ["provider", "key"], rows: [...keyStates(context), ...orphans] };
}

/** It opens the keychain for the keys that count, since only that shows whether they can be had. */
export async function whyView(names: string[], context: CommandContext): Promise<View> {
  const rows: string[][] = [];
  const problems = new Set<string>();
  for (const name of names) {
    const links = chainOf(name, context);
    const hit = links.find(endsChain);
    if (hit?.state === "broken" && hit.source === KEY_STORE) problems.add(hit.why);
    // A keychain that has failed once would only fail, or ask, again.
    const entry = hit?.state === "holds" && !problems.size ? hit.entry : undefined;
    const failure = entry && await new KeyStore(partsOf(context), context.signal).open(entry).then(() => "", messageOf);
    if (failure) problems.add(failure);
    const found = (link: KeyLink): string =>
      link === hit && link.source === KEY_STORE && (failure || link.state === "broken")
        ? "✗ cannot be read"
        : verdictOn(link, hit);
    rows.push(...links.map((link, index) => [index ? "" : name, placeOf(link), found(link)]));
  }
  if (problems.size) {
    const lines = rows.map(([name, place, found]) => `${name && `${name}:\n`}  ${place}: ${found}`);
    throw new KolkError([...problems, ...lines].join("\n"));
  }
  return { kind: "table", columns: ["provider", "looked in", "found"], rows };
}

function verdictOn(link: KeyLink, hit: KeyLink | undefined): string {
  if (link.state === "empty") return "nothing";
  if (link.state === "passed") return `passed over: ${link.why}`;
  if (link.state === "broken") return `✗ ${link.why}`;
  return `${link.mask} ${hit && hit !== link ? `shadowed by ${placeOf(hit)}` : "is used"}`;
}

export function chainOf(name: string, context: CommandContext): KeyLink[] {
  const parts = partsOf(context);
  try {
    const holder = ownerNamed(name, parts.settings);
    const server = tryOrUndefined(() => context.source().endpoint.url);
    return [...linksOf(holder, parts, server !== undefined && serviceAt(server, parts) === name)];
  } catch (error) {
    return [{ source: "settings.json", state: "broken", why: messageOf(error) }];
  }
}
