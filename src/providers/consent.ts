// Which models kolk may turn to by itself. A key in the shell's variables or a signed-in CLI was set up for other programs.
import type { Settings } from "../config/schema.ts";
import type { Candidate, ProviderRegistry } from "./registry.ts";
import { linksOf } from "./keys/chain.ts";
import { serviceHolder } from "./keys/holders.ts";
import { GENERAL, STORE } from "./keys/links.ts";
import { names } from "./ladder.ts";
import type { ProviderParts } from "./provider.ts";
import { SERVICE_NAMES, VENDOR_NAMES } from "./reference.ts";

type Remote = Pick<Candidate, "reference" | "provider" | "name" | "billing" | "cloud">;

/** Whether a provider is a machine of the user's, as opposed to a service or a subscription. */
export function isServer(provider: string): boolean {
  return ![...SERVICE_NAMES, ...VENDOR_NAMES].some((known) => known === provider);
}

/** Whether the user gave kolk itself a key for this provider, by /key or in KOLK_API_KEY. */
export function hasGivenKey(provider: string, parts: ProviderParts): boolean {
  const service = SERVICE_NAMES.find((known) => known === provider);
  return service !== undefined &&
    linksOf(serviceHolder(service), parts).some(({ source, state }) =>
      state === "holds" && (source === STORE || source === GENERAL)
    );
}

/** Whether a move that kolk picked, after a limit or by a ladder's step, must be put to the user first. */
export function needsYes(
  from: Remote,
  to: Remote,
  directory: ProviderRegistry,
  continuity = directory.parts.settings.continuity,
): boolean {
  if (to.billing === "local") return false;
  if (from.billing === "local") return true;
  const { parts } = directory;
  const named = modelsNamedIn({ ...parts.settings, continuity });
  if (to.cloud) return !from.cloud && !namesCloudModel(named, to);
  if (isServer(to.provider) || to.provider === from.provider || hasGivenKey(to.provider, parts)) return false;
  return !named.some((entry) =>
    directory.parse(entry).provider === to.provider || (!entry.includes("*") && names(entry, to))
  );
}

/** Ollama lists its cloud's models among the installed ones, so a pattern such as `qwen*` is not meant for them. */
export function namesCloudModel(entries: readonly string[], model: Pick<Candidate, "reference" | "name">): boolean {
  return entries.some((entry) => names(entry, model) && (!entry.includes("*") || /cloud/i.test(entry)));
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
export function offerOf(from: Pick<Remote, "billing">, to: Pick<Remote, "reference" | "billing">): string {
  const leaves = from.billing === "local" && to.billing !== "local";
  return `Go on with ${to.reference} (${to.billing}${leaves ? "; prompts leave this machine" : ""})`;
}

/** The other option of that question. */
export function stayOn({ reference, billing }: Pick<Remote, "reference" | "billing">): string {
  return billing === "local" ? "Stay local" : `Stay on ${reference}`;
}
