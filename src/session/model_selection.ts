// Finds a model in the less common cases, which are kept off the launch path.
import { KolkError, messageOf, usageError } from "../protocol/errors.ts";
import type { UserPrompter } from "../protocol/user_prompter.ts";
import { hasOwnKey, needsConsent, stayLabel, switchLabel } from "../providers/consent.ts";
import { NoModelError, ProviderError } from "../providers/errors.ts";
import { climb, ladderOf } from "../providers/ladder.ts";
import { BUILT_IN_PROVIDERS, SERVER, VENDOR_NAMES } from "../providers/model_reference.ts";
import { fullName } from "../providers/ollama/model_info.ts";
import type { Candidate, ProviderRegistry, Route } from "../providers/registry.ts";
import { endpointNames, serviceNames } from "../providers/server_settings.ts";

interface FallbackRequest {
  name: string | undefined;
  route(provider: string, name: string | undefined): Promise<Route>;
  user: UserPrompter | undefined;
  signal: AbortSignal;
}

/**
 * A model on the server may have the same name as a provider, such as `mistral`. Its prompts must not go to that
 * provider merely because the server is down, or takes names that it does not list.
 */
export async function isOnServer(
  name: string,
  baseUrl: string | undefined,
  providers: ProviderRegistry,
  signal: AbortSignal,
): Promise<boolean> {
  const { deps } = providers;
  const isReserved = BUILT_IN_PROVIDERS.includes(name.toLowerCase());
  const isService = serviceNames(deps.settings).some((service) => service === name.toLowerCase());
  if (baseUrl && isService && !isReserved && !hasOwnKey(name.toLowerCase(), deps)) return true;
  const server = await providers.provider(SERVER).catch(() => undefined);
  const listed = await server?.listModels(signal).catch(() => undefined);
  return listed
    ? listed.some((model) => fullName(model.name) === fullName(name))
    : !!server && deps.store.windows.get(server.server, fullName(name)) !== undefined;
}

/** Returns the survey's entry for the model, which includes its size. */
function candidateFor(route: Route, candidates: readonly Candidate[]): Candidate {
  const { reference, provider, server, name, billing } = route;
  return candidates.find((other) => other.provider === provider && other.name === name) ??
    { reference, provider, server, name, billing };
}

/** Resolves a ladder step. A step names no model, so it does not count as consent to use a remote one. */
export async function stepOnLadder(
  route: Route,
  step: string,
  providers: ProviderRegistry,
  { user, signal }: Pick<FallbackRequest, "user" | "signal">,
): Promise<string> {
  const { candidates } = await providers.survey(signal);
  const from = candidateFor(route, candidates);
  // A step never turns free work into paid, unless the user's own ladder has it so.
  const { ladders } = providers.deps.settings;
  const alike = candidates.filter(({ billing, provider }) => billing === from.billing || provider !== from.provider);
  const to = climb(ladderOf(from, alike, ladders), from, step);
  if (!needsConsent(from, to, providers)) return to.reference;
  const fact =
    `From ${from.reference}, "${step}" leads to ${to.reference} (${to.billing}), which is not on this machine.`;
  const yes = switchLabel(from, to);
  if (await user?.choose(fact, [stayLabel(from), yes], signal) === yes) return to.reference;
  throw usageError(`${fact} To use it, specify ${to.reference} instead of "${step}".`);
}

/**
 * With no server set and no model in Ollama, tries another local server, a key, and then a subscription.
 * It asks before going remote, unless kolk stores the key.
 */
export async function fallBackFromOllama(
  error: unknown,
  { name, route, user, signal }: FallbackRequest,
  providers: ProviderRegistry,
  notice: (message: string) => void,
): Promise<Route> {
  if (!(error instanceof NoModelError) && !(error instanceof ProviderError && error.fault === "unreachable")) {
    throw error;
  }
  const discovered = await discoverServer(name, providers, signal);
  if (discovered) return await route(discovered, name);
  const provider = await firstUsable(name, providers, signal);
  const hint = endpointsHint(name, providers);
  if (!provider) {
    error.message += hint;
    throw error;
  }
  const found = await route(provider, name);
  const way = `${found.reference} (${found.billing})`;
  if (hasOwnKey(provider, providers.deps) && !providers.deps.store.windows.hasSeenLocalUse()) {
    notice(`No local model was found, so kolk uses ${way}. /model lists the others.`);
    return found;
  }
  const yes = `Use ${way}; prompts leave this machine`;
  if (await user?.choose(messageOf(error), ["Stay local", yes], signal) === yes) return found;
  await found.release?.();
  throw new KolkError(`${messageOf(error)} To use a remote model, select ${found.reference} with /model or -m.${hint}`);
}

/** Returns the provider of a running local server that has the model, or any model. A loaded one is preferred. */
async function discoverServer(
  name: string | undefined,
  providers: ProviderRegistry,
  signal: AbortSignal,
): Promise<string | undefined> {
  const listed = await Promise.all(providers.discoverable.map(async (provider) => {
    const models = await (await providers.provider(provider)).listModels(signal);
    return models.filter((model) => !name || model.name === name).map(({ detail }) => ({ provider, detail }));
  }));
  const found = listed.flat();
  return (found.find(({ detail }) => detail === "loaded") ?? found[0])?.provider;
}

/** A user who has endpoints may have meant one of them rather than Ollama. */
function endpointsHint(name: string | undefined, { deps: { settings } }: ProviderRegistry): string {
  const endpoints = endpointNames(settings);
  if (!endpoints.length) return "";
  const missed = name ? ` "${name}" starts with none of them.` : "";
  return ` Or choose a model from your endpoints (${endpoints.join(", ")}), as in -m ${
    endpoints[0]
  }:<model>.${missed} /model lists them.`;
}

async function firstUsable(
  name: string | undefined,
  providers: ProviderRegistry,
  signal: AbortSignal,
): Promise<string | undefined> {
  const services = serviceNames(providers.deps.settings);
  const given = services.filter((service) => hasOwnKey(service, providers.deps));
  for (const known of new Set([...given, ...services, ...VENDOR_NAMES])) {
    const provider = await providers.provider(known);
    if (await provider.unavailable(signal)) continue;
    if (!name || (await provider.listModels(signal).catch(() => [])).some((offering) => offering.name === name)) {
      return known;
    }
  }
  return undefined;
}
