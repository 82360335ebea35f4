// The key status that /key, /key --why and /doctor show. Keys are always masked.
import { KolkError, messageOf } from "../../../protocol/errors.ts";
import type { View } from "../../../protocol/views.ts";
import { serviceAt } from "../../../providers/hosted/known_services.ts";
import { CredentialsFile } from "../../../providers/keys/credentials_file.ts";
import { KeyStore } from "../../../providers/keys/key_store.ts";
import { endsChain, KEY_STORE, type KeyLink, linksOf } from "../../../providers/keys/lookup.ts";
import { endpointId, ownerNamed, ownerNames } from "../../../providers/keys/owners.ts";
import type { ProviderDeps } from "../../../providers/provider.ts";
import { tryOrUndefined } from "../../../util/attempt.ts";
import type { CommandContext } from "../command.ts";

export const NO_KEY = "none";

function providerDeps({ services: { models } }: CommandContext<"models">): ProviderDeps {
  return models.providers.deps;
}

export function keyLocation(link: KeyLink): string {
  const backend = link.state === "holds" ? link.entry?.backend : undefined;
  return backend === "keychain" ? "the keychain" : backend ? "credentials.json" : link.source;
}

/** Returns the key in use for each provider. */
export function keyStates(context: CommandContext<"models" | "settings">): [provider: string, state: string][] {
  const { settings } = context.services;
  return ownerNames(settings).map((name) => {
    const links = chainOf(name, context);
    const hit = links.find(endsChain);
    const stored = links.find(({ source }) => source === KEY_STORE);
    if (hit?.state === "holds") return [name, `${hit.mask} from ${keyLocation(hit)}`];
    if (hit?.state === "broken") return [name, `✗ ${hit.why}`];
    return [name, stored?.state === "passed" ? `✗ not sent, because ${stored.why}` : NO_KEY];
  });
}

export function listView(context: CommandContext<"models" | "paths" | "settings">): View {
  const { settings, paths } = context.services;
  const current = ownerNames(settings).flatMap((name) => [name, endpointId(name)]);
  const orphans = [...new CredentialsFile(paths).entries().keys()].filter((id) => !current.includes(id))
    .map((id) => [id.replace(endpointId(""), ""), "stored, but no such endpoint is configured"]);
  const { none = [], some = [] } = Object.groupBy(
    keyStates(context),
    ([, state]) => state === NO_KEY ? "none" : "some",
  );
  const others = none.length
    ? [[some.length ? "others" : "all", `${NO_KEY}: ${none.map(([name]) => name).join(", ")}`]]
    : [];
  return { kind: "table", columns: ["provider", "key"], rows: [...some, ...orphans, ...others] };
}

/** Opens the keychain for the keys in use, because only that shows whether they can be read. */
export async function whyView(names: string[], context: CommandContext<"models">): Promise<View> {
  const rows: string[][] = [];
  const problems = new Set<string>();
  for (const name of names) {
    const links = chainOf(name, context);
    const hit = links.find(endsChain);
    if (hit?.state === "broken" && hit.source === KEY_STORE) problems.add(hit.why);
    // A keychain that has failed once would only fail, or ask, again.
    const entry = hit?.state === "holds" && !problems.size ? hit.entry : undefined;
    const failure = entry &&
      await new KeyStore(providerDeps(context), context.signal).open(entry).then(() => "", messageOf);
    if (failure) problems.add(failure);
    const found = (link: KeyLink): string =>
      link === hit && link.source === KEY_STORE && (failure || link.state === "broken")
        ? "✗ cannot be read"
        : describeLink(link, hit);
    rows.push(...links.map((link, index) => [index ? "" : name, keyLocation(link), found(link)]));
  }
  if (problems.size) {
    const lines = rows.map(([name, place, found]) => `${name && `${name}:\n`}  ${place}: ${found}`);
    throw new KolkError([...problems, ...lines].join("\n"));
  }
  return { kind: "table", columns: ["provider", "source", "status"], rows };
}

function describeLink(link: KeyLink, hit: KeyLink | undefined): string {
  if (link.state === "empty") return "not set";
  if (link.state === "passed") return `skipped: ${link.why}`;
  if (link.state === "broken") return `✗ ${link.why}`;
  return `${link.mask} ${hit && hit !== link ? `shadowed by ${keyLocation(hit)}` : "is used"}`;
}

export function chainOf(name: string, context: CommandContext<"models">): KeyLink[] {
  const { models } = context.services;
  const deps = providerDeps(context);
  try {
    const owner = ownerNamed(name, deps.settings);
    const server = tryOrUndefined(() => models.source().endpoint.url);
    return [...linksOf(owner, deps, server !== undefined && serviceAt(server, deps) === name)];
  } catch (error) {
    return [{ source: "settings.json", state: "broken", why: messageOf(error) }];
  }
}
