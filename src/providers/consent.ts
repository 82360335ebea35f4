// Which models kolk may turn to by itself. A key in the shell's variables or a signed-in CLI was set up for other programs.
import type { Settings } from "../config/schema.ts";
import type { Candidate, ProviderRegistry } from "./registry.ts";
import { GENERAL_KEY_VARIABLE, KEY_STORE, linksOf } from "./keys/lookup.ts";
import { serviceOwner } from "./keys/owners.ts";
import { matchesModel } from "./ladder.ts";
import type { ProviderDeps } from "./provider.ts";
import { SERVICE_NAMES, VENDOR_NAMES } from "./model_reference.ts";

type Remote = Pick<Candidate, "reference" | "provider" | "name" | "billing" | "cloud">;

/** Whether a provider is a machine of the user's, as opposed to a service or a subscription. */
export function isServer(provider: string): boolean {
  return ![...SERVICE_NAMES, ...VENDOR_NAMES].some((known) => known === provider);
}

/** Whether the user gave kolk itself a key for this provider, by /key or in KOLK_API_KEY. */
export function hasOwnKey(provider: string, deps: ProviderDeps): boolean {
  const service = SERVICE_NAMES.find((known) => known === provider);
  return service !== undefined &&
    linksOf(serviceOwner(service), deps).some(({ source, state }) =>
      state === "holds" && (source === KEY_STORE || source === GENERAL_KEY_VARIABLE)
    );
}

/** Whether a move that kolk picked, after a limit or by a ladder's step, must be put to the user first. */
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
  if (isServer(to.provider) || to.provider === from.provider || hasOwnKey(to.provider, deps)) return false;
  return !named.some((entry) =>
    registry.parse(entry).provider === to.provider || (!entry.includes("*") && matchesModel(entry, to))
  );
}

/** Ollama lists its cloud's models among the installed ones, so a pattern such as `qwen*` is not meant for them. */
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

/** A move as the option of a question. */
export function switchLabel(from: Pick<Remote, "billing">, to: Pick<Remote, "reference" | "billing">): string {
  const leaves = from.billing === "local" && to.billing !== "local";
  return `Go on with ${to.reference} (${to.billing}${leaves ? "; prompts leave this machine" : ""})`;
}

/** The other option of that question. */
export function stayLabel({ reference, billing }: Pick<Remote, "reference" | "billing">): string {
  return billing === "local" ? "Stay local" : `Stay on ${reference}`;
}
