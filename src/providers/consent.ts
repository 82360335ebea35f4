// Decides which models kolk may switch to without asking. A key in the environment or a signed-in CLI may have been set
// up for other software, so neither counts as consent.
import type { Settings } from "../config/schema.ts";
import { GENERAL_KEY_VARIABLE, KEY_STORE, linksOf } from "./keys/lookup.ts";
import { serviceOwner } from "./keys/owners.ts";
import { matchesModel } from "./ladder.ts";
import { SERVICE_NAMES, VENDOR_NAMES } from "./model_reference.ts";
import type { ProviderDeps } from "./provider.ts";
import type { Candidate, ProviderRegistry } from "./registry.ts";
import { endpointNames, serviceNames } from "./server_settings.ts";

type Remote = Pick<Candidate, "reference" | "provider" | "name" | "billing" | "cloud">;

/** Whether a provider is the user's own server, as opposed to a hosted service or a subscription. */
export function isServer(provider: string, endpoints: readonly string[]): boolean {
  return endpoints.includes(provider) || ![...SERVICE_NAMES, ...VENDOR_NAMES].some((known) => known === provider);
}

/** Whether the user gave kolk a key for this provider, with /key or KOLK_API_KEY. */
export function hasOwnKey(provider: string, deps: ProviderDeps): boolean {
  const service = serviceNames(deps.settings).find((known) => known === provider);
  return service !== undefined &&
    linksOf(serviceOwner(service), deps).some(({ source, state }) =>
      state === "holds" && (source === KEY_STORE || source === GENERAL_KEY_VARIABLE)
    );
}

/** Whether an automatic switch, after a limit or along a ladder, needs the user's confirmation. */
export function needsConsent(
  from: Remote,
  to: Remote,
  registry: ProviderRegistry,
  continuity = registry.deps.settings.continuity,
): boolean {
  if (to.billing === "local") return false;
  if (from.billing === "local") return true;
  const { deps: deps } = registry;
  const named = modelsNamedIn({ ...deps.settings, continuity });
  if (to.cloud) return !from.cloud && !namesCloudModel(named, to);
  if (
    isServer(to.provider, endpointNames(deps.settings)) || to.provider === from.provider || hasOwnKey(to.provider, deps)
  ) return false;
  return !named.some((entry) =>
    registry.parse(entry).provider === to.provider || (!entry.includes("*") && matchesModel(entry, to))
  );
}

/** Ollama lists cloud models among the installed ones, but a pattern such as `qwen*` is not meant to match them. */
export function namesCloudModel(entries: readonly string[], model: Pick<Candidate, "reference" | "name">): boolean {
  return entries.some((entry) => matchesModel(entry, model) && (!entry.includes("*") || /cloud/i.test(entry)));
}

export function modelsNamedIn({ models, effort, ladders, continuity, slots, orchestration, acp }: Settings): string[] {
  return [
    models?.default,
    orchestration?.defaultModel ?? acp?.defaultModel,
    continuity?.preferred,
    ...[effort?.tiers, ladders, slots].flatMap((table) => Object.values(table ?? {})),
  ].flat().filter((entry) => typeof entry === "string");
}

/** The label of the option that accepts a switch. */
export function switchLabel(from: Pick<Remote, "billing">, to: Pick<Remote, "reference" | "billing">): string {
  const leaves = from.billing === "local" && to.billing !== "local";
  return `Continue with ${to.reference} (${to.billing}${leaves ? "; prompts leave this machine" : ""})`;
}

export function stayLabel({ reference, billing }: Pick<Remote, "reference" | "billing">): string {
  return billing === "local" ? "Stay local" : `Stay on ${reference}`;
}
