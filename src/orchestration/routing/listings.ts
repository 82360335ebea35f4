import { isServer, modelsNamedIn, namesCloudModel } from "../../providers/consent.ts";
import { isLadderStep, matchesModel } from "../../providers/ladder.ts";
import { VENDOR_NAMES } from "../../providers/model_reference.ts";
import type { AvailableModel } from "../../providers/provider.ts";
import type { ProviderRegistry, Route } from "../../providers/registry.ts";
import { endpointNames } from "../../providers/server_settings.ts";

export interface ProviderListing {
  provider: string;
  server: string;
  /** Undefined if the provider did not respond or has no key. */
  offerings: AvailableModel[] | undefined;
  /** The models in memory. Only Ollama reports them. */
  loaded?: string[];
}

/** Every agent-mode turn waits this long for a machine that is switched off. */
const TIMEOUT_MS = 1500;
const CEILING_TIMEOUT_MS = 10_000;

/** Queries only the providers that could run a task: those of the ceiling, its ladder, `wanted` and named endpoints. */
export async function gatherListings(
  providers: ProviderRegistry,
  ceiling: Route,
  wanted: readonly string[],
  signal: AbortSignal,
): Promise<ProviderListing[]> {
  const { settings } = providers.deps;
  const ladder =
    Object.values(settings.ladders ?? {}).find((entries) => entries.some((e) => matchesModel(e, ceiling))) ?? [];
  const below = ladder.slice(ladder.findIndex((entry) => matchesModel(entry, ceiling)) + 1);
  const named = [...wanted, ...below].filter((text) => !isLadderStep(text)).map((text) => providers.parse(text));
  const homes = [ceiling, ...named].map(({ provider }) => provider);
  const queried = new Set([
    ...homes,
    ...homes.some((home) => isServer(home, endpointNames(settings))) ? endpointNames(settings) : [],
  ]);

  const listings = await Promise.all([...queried].map((provider): ProviderListing | Promise<ProviderListing> => {
    if (provider === ceiling.provider) return fetchListing(providers, provider, CEILING_TIMEOUT_MS, signal);
    if (!VENDOR_NAMES.some((vendor) => vendor === provider)) {
      return fetchListing(providers, provider, TIMEOUT_MS, signal);
    }
    // Listing models would start the vendor's CLI, so the configured names are trusted.
    const offerings = named.flatMap(({ provider: of, name }): AvailableModel[] =>
      of === provider && name && !name.includes("*") ? [{ name, billing: "subscription" }] : []
    );
    return { provider, server: provider, offerings };
  }));
  signal.throwIfAborted();
  if (ceiling.cloud) return listings;
  const entries = modelsNamedIn(settings);
  return listings.map((listing) => ({
    ...listing,
    offerings: listing.offerings?.filter(({ name, cloud }) =>
      !cloud || namesCloudModel(entries, { name, reference: providers.format(listing.provider, name) })
    ),
  }));
}

async function fetchListing(
  providers: ProviderRegistry,
  name: string,
  timeoutMs: number,
  signal: AbortSignal,
): Promise<ProviderListing> {
  const listing: ProviderListing = { provider: name, server: name, offerings: undefined };
  const deadline = AbortSignal.any([signal, AbortSignal.timeout(timeoutMs)]);
  try {
    const provider = await providers.provider(name);
    listing.server = provider.server;
    listing.offerings = await provider.listModels(deadline);
    // Only Ollama reports sizes.
    if (listing.offerings.some(({ bytes }) => bytes !== undefined)) {
      listing.loaded = await provider.loaded?.(deadline).catch(() => undefined) ?? [];
    }
  } catch {
    // An unreachable provider gets no tasks, and the lane's description shows that.
  }
  return listing;
}
