// No service reports how strong its models are, so they are ranked by name, size and age.
import { billionsIn, estimateRung } from "../ladder.ts";
import type { ServiceName } from "../model_reference.ts";
import type { HostedModel } from "./model_list.ts";

const YEAR_MS = 365 * 86_400_000;
/** The scores for the rungs of closed model families. One point equals a doubling in size. */
const CLOSED_POINTS = [14, 13, 11, 8];
const POINTS = { coding: 1.5, aYearOlder: -1.5, narrowWindow: -4, router: -20 };
const NARROW_WINDOW = 32_000;
const LARGE_FAMILIES = /deepseek|kimi|glm|minimax|qwen[\d.]*-(?:coder|max)|devstral|mistral-large|maverick/;
const LIGHT = /\b(?:air|flash|lite|mini|nano|small|tiny|distill)\b/;
const ASSUMED_BILLIONS = { large: 300, other: 30 };
/** Anthropic's rung 1 costs several times as much as its everyday coding model. Google's has no quota on free keys. */
const DEFAULT_RUNG: Partial<Record<ServiceName, number>> = { anthropic: 2, openai: 1, google: 2, xai: 1 };

export function rankModels(service: ServiceName, models: readonly HostedModel[], now: number): HostedModel[] {
  // Models are compared by the first criterion in which they differ.
  const scores = (model: HostedModel): number[] =>
    service in DEFAULT_RUNG
      ? [-rungOf(model), versionOf(model.name), /preview|exp|beta|chat/.test(model.name) ? 0 : 1, -model.name.length]
      : [Number(model.isCatalogued), strength(model, now), versionOf(model.name), model.window];
  return models.filter(({ tools, endsAt = Infinity }) => tools && endsAt > now)
    .map((model) => ({ model, own: scores(model) }))
    .sort((a, b) => b.own.map((score, index) => score - (a.own[index] ?? 0)).find(Boolean) ?? 0)
    .map(({ model }) => model);
}

/** Picks the default model from a ranked list. On OpenRouter, only free models are eligible. */
export function pickDefault(
  service: ServiceName,
  models: readonly HostedModel[],
  preferred: string | undefined,
): HostedModel | undefined {
  const eligible = models.filter(({ free }) => free || service !== "openrouter");
  const rung = Math.min(DEFAULT_RUNG[service] ?? 0, Math.max(...eligible.map(rungOf)));
  return eligible.find(({ name }) => name === preferred) ?? eligible.find((model) => rungOf(model) >= rung);
}

function rungOf(model: HostedModel): number {
  return estimateRung(model)?.rung ?? CLOSED_POINTS.length;
}

/** Returns 4.5 for `claude-sonnet-4-5-20250929`, and 4 for `grok-4-0709`. */
function versionOf(name: string): number {
  const [, major = 0, minor = 0] = /(?<!\d)(\d{1,2})(?!\d)(?:[.-](\d{1,2})(?!\d))?/.exec(name) ?? [];
  return Number(`${major}.${minor}`);
}

function strength(model: HostedModel, now: number): number {
  const name = model.name.toLowerCase();
  const { family = "open", rung = 0 } = estimateRung(model) ?? {};
  const isLarge = LARGE_FAMILIES.test(name) && !LIGHT.test(name);
  const billions = billionsIn(name) || model.billions || ASSUMED_BILLIONS[isLarge ? "large" : "other"];
  return (family === "open" ? Math.log2(billions) : CLOSED_POINTS[rung] ?? 0) +
    (/code|devstral/.test(name) ? POINTS.coding : 0) +
    (now - (model.createdAt ?? now - YEAR_MS)) / YEAR_MS * POINTS.aYearOlder +
    (model.window < NARROW_WINDOW ? POINTS.narrowWindow : 0) +
    (/^openrouter\/(?:free|auto)/.test(name) ? POINTS.router : 0);
}
