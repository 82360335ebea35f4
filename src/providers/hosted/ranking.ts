// No service says how strong its models are, so this goes by name, size and age.
import { billionsIn, estimateRung } from "../ladder.ts";
import type { ServiceName } from "../model_reference.ts";
import type { HostedModel } from "./model_list.ts";

const YEAR_MS = 365 * 86_400_000;
/** A point is worth a doubling in size. These are for the rungs of the closed families. */
const CLOSED_POINTS = [14, 13, 11, 8];
const POINTS = { coding: 1.5, aYearOlder: -1.5, narrowWindow: -4, router: -20 };
const NARROW_WINDOW = 32_000;
const LARGE_FAMILIES = /deepseek|kimi|glm|minimax|qwen[\d.]*-(?:coder|max)|devstral|mistral-large|maverick/;
const LIGHT = /\b(?:air|flash|lite|mini|nano|small|tiny|distill)\b/;
const ASSUMED_BILLIONS = { large: 300, other: 30 };
/** Anthropic's rung 1 costs several times its rung 2, which is the one that it makes for daily coding. */
const DEFAULT_RUNG: Partial<Record<ServiceName, number>> = { anthropic: 2, openai: 1, google: 1, xai: 1 };

/** The models that can do a turn, the best first. */
export function rankModels(service: ServiceName, models: readonly HostedModel[], now: number): HostedModel[] {
  // The first merit in which two models differ decides.
  const merits = (model: HostedModel): number[] =>
    service in DEFAULT_RUNG
      ? [-rungOf(model), versionOf(model.name), /preview|exp|beta|chat/.test(model.name) ? 0 : 1, -model.name.length]
      : [strength(model, now), model.window];
  return models.filter(({ tools, endsAt = Infinity }) => tools && endsAt > now)
    .map((model) => ({ model, own: merits(model) }))
    .sort((a, b) => b.own.map((merit, index) => merit - (a.own[index] ?? 0)).find(Boolean) ?? 0)
    .map(({ model }) => model);
}

/** From a ranked list. On OpenRouter it is never one that costs money. */
export function pickDefault(
  service: ServiceName,
  models: readonly HostedModel[],
  preferred: string | undefined,
): HostedModel | undefined {
  const eligible = models.filter(({ free }) => free || service !== "openrouter");
  return eligible.find(({ name }) => name === preferred) ??
    eligible.find((model) => rungOf(model) >= (DEFAULT_RUNG[service] ?? 0)) ?? eligible.at(-1);
}

function rungOf(model: HostedModel): number {
  return estimateRung(model)?.rung ?? CLOSED_POINTS.length;
}

/** 4.5 in `claude-sonnet-4-5-20250929`, and 4 in `grok-4-0709`. */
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
