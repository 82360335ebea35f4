import * as z from "zod/mini";
import type { CatalogEntry } from "../catalog/abilities.ts";
import { catalogEntry, catalogNames } from "../catalog/catalog.ts";
import type { ServiceName } from "../model_reference.ts";
import { COMMON_LEVELS } from "../reasoning_levels.ts";

const optionalNumber = z.optional(z.number());
const rates = z.object({
  input: z.number(),
  output: z.number(),
  cacheRead: optionalNumber,
  cacheWrite: optionalNumber,
});

export const hostedModel = z.object({
  name: z.string(),
  aliases: z.array(z.string()),
  window: z.number(),
  maxOutput: optionalNumber,
  tools: z.boolean(),
  vision: z.optional(z.boolean()),
  efforts: z.array(z.string()),
  thinking: z.optional(z.enum(["adaptive", "budget"])),
  fixedSampling: z.optional(z.boolean()),
  needsCacheMarks: z.boolean(),
  /** In US dollars per million tokens. */
  rates: z.optional(z.extend(rates, { long: z.optional(z.extend(rates, { above: z.number() })) })),
  /** The catalog has the model, so it is known to work with tools. */
  isCatalogued: z.boolean(),
  free: z.boolean(),
  billions: optionalNumber,
  createdAt: optionalNumber,
  endsAt: optionalNumber,
});
export type HostedModel = z.infer<typeof hostedModel>;

/** Ignores a field of an unexpected type instead of rejecting the whole row. */
function maybe<T>(schema: z.ZodMiniType<T>): z.ZodMiniType<T | undefined> {
  return z.catch(z.optional(schema), undefined);
}

const size = maybe(z.number().check(z.positive()));
const amount = maybe(z.number().check(z.nonnegative()));
const words = maybe(z.array(z.string()));
const support = maybe(z.object({ supported: z.boolean() }));
const rowSchema = z.object({
  id: z.string(),
  aliases: words,
  description: maybe(z.string()),
  created: size,
  created_at: maybe(z.string()),
  expiration_date: maybe(z.string()),
  active: maybe(z.boolean()),
  context_length: size,
  context_window: size,
  max_context_length: size,
  type: maybe(z.string()),
  max_input_tokens: size,
  max_tokens: size,
  top_provider: maybe(z.object({ context_length: size })),
  architecture: maybe(z.object({ input_modalities: words, output_modalities: words })),
  supported_parameters: words,
  capabilities: maybe(z.object({
    reasoning_effort: words,
    function_calling: maybe(z.boolean()),
    vision: maybe(z.boolean()),
    effort: maybe(z.object({ low: support, medium: support, high: support, xhigh: support, max: support })),
    thinking: maybe(z.object({ types: z.object({ adaptive: support, enabled: support }) })),
  })),
  pricing: maybe(z.record(z.string(), z.unknown())),
  prompt_text_token_price: amount,
  completion_text_token_price: amount,
  cached_prompt_text_token_price: amount,
});
type Row = z.infer<typeof rowSchema>;

const rows = z.array(maybe(rowSchema));
/** Together sends the bare list. */
export const listSchema = z.union([z.object({ data: rows }), rows]);

/** For a model that is newer than the catalog, on a service that lists no windows. */
const WINDOWS: readonly [RegExp, number][] = [
  [/^gemini/, 1_048_576],
  [/^gpt-[5-9](?!.*chat)/, 272_000],
  [/^grok-(?:[4-9]|code)/, 256_000],
  [/^claude|^o\d/, 200_000],
];
const DEFAULT_WINDOW = 128_000;

const NO_CHAT =
  /embed|rerank|whisper|tts|audio|realtime|transcribe|moderation|guard|image|imagine|video|search|computer-use|ocr/;
/** Few services list tool support. On one that is missing here, every chat model is assumed to have it. */
const TAKES_TOOLS: Partial<Record<ServiceName, RegExp>> = {
  anthropic: /^claude/,
  openai: /^(?!o1-mini|o1-preview|.*instruct)(?:ft:)?(?:gpt-\d|o\d)/,
  google: /^gemini(?!.*(?:live|robotics))/,
  xai: /^grok(?!.*multi-agent)/,
  groq: /^(?!.*(?:compound|orpheus|playai|allam))/,
};

/** For a model that is newer than the catalog. */
const EFFORTS: Partial<Record<ServiceName, [RegExp, readonly string[]]>> = {
  anthropic: [/^claude-[a-z]+-[5-9]/, COMMON_LEVELS],
  openai: [/^(?:gpt-[5-9](?!.*chat)|o\d)/, COMMON_LEVELS],
  google: [/^gemini-(?!1|2\.0)/, COMMON_LEVELS],
  xai: [/^grok-3-mini/, ["low", "high"]],
  groq: [/gpt-oss/, COMMON_LEVELS],
};
/** xAI lists prices in cents per hundred million tokens. */
const XAI_UNITS_PER_DOLLAR = 1e4;

export function readList(service: ServiceName, list: z.infer<typeof listSchema>): HostedModel[] {
  return (Array.isArray(list) ? list : list.data).flatMap((row) =>
    row && row.active !== false ? describe(service, row) : []
  );
}

/** For a service that has no list of its own. */
export function cataloguedModels(service: ServiceName): HostedModel[] {
  return catalogNames(service).map((id) => describe(service, rowSchema.parse({ id })));
}

/** Returns default properties for a model that the service does not list. */
export function unlistedModel(service: ServiceName, name: string): HostedModel {
  return { ...describe(service, rowSchema.parse({ id: name })), tools: true };
}

/** What the service itself lists overrides the catalog. */
function describe(service: ServiceName, row: Row): HostedModel {
  const name = row.id.replace(/^models\//, "");
  const entry = catalogEntry(service, name);
  const known: CatalogEntry = entry ?? {};
  const { context_length, top_provider, context_window, max_context_length, max_input_tokens, capabilities } = row;
  const reported = [context_length, top_provider?.context_length, context_window, max_context_length, max_input_tokens]
    .flatMap((window) => window ?? []);
  const assumed = known.window ?? WINDOWS.find(([sign]) => sign.test(name))?.[1] ?? DEFAULT_WINDOW;
  const isChat = !NO_CHAT.test(name) && ["model", "base", "chat", "fine-tuned", undefined].includes(row.type);
  return {
    name,
    aliases: row.aliases ?? [],
    window: Math.floor(reported.length ? Math.min(...reported) : assumed),
    maxOutput: row.max_tokens ?? known.maxOutput,
    vision: row.architecture?.input_modalities?.includes("image") ?? capabilities?.vision ?? known.vision,
    fixedSampling: known.fixedSampling,
    isCatalogued: entry !== undefined,
    createdAt: row.created ? row.created * 1000 : Date.parse(row.created_at ?? "") || undefined,
    endsAt: Date.parse(row.expiration_date ?? "") || undefined,
    ...service === "openrouter" ? openRouterFacts(row) : {
      tools: isChat && (capabilities?.function_calling ?? TAKES_TOOLS[service]?.test(name) ?? true),
      ...reasoningOf(service, name, row, known),
      needsCacheMarks: false,
      rates: known.price ?? xaiRates(row),
      free: false,
    },
  };
}

function reasoningOf(
  service: ServiceName,
  name: string,
  { capabilities }: Row,
  known: CatalogEntry,
): Pick<HostedModel, "efforts" | "thinking"> {
  const { reasoning_effort, effort, thinking } = capabilities ?? {};
  const [thinks, levels = []] = EFFORTS[service] ?? [];
  const assumed = thinks?.test(name) ? [...levels] : [];
  const listed = effort && Object.entries(effort).filter(([, level]) => level?.supported).map(([level]) => level);
  const { adaptive, enabled } = thinking?.types ?? {};
  const assumedKind = service === "anthropic" && assumed.length ? "adaptive" : undefined;
  return {
    efforts: reasoning_effort ?? listed ?? known.efforts ?? assumed,
    thinking: adaptive?.supported ? "adaptive" : enabled?.supported ? "budget" : known.thinking ?? assumedKind,
  };
}

function xaiRates(row: Row): HostedModel["rates"] {
  const [input, output, cacheRead] = [
    row.prompt_text_token_price,
    row.completion_text_token_price,
    row.cached_prompt_text_token_price,
  ]
    .map((units) => units ? units / XAI_UNITS_PER_DOLLAR : undefined);
  return input && output ? { input, output, cacheRead } : undefined;
}

function openRouterFacts(
  { id, description = "", pricing = {}, supported_parameters = [], architecture }: Row,
): Pick<HostedModel, "tools" | "efforts" | "needsCacheMarks" | "rates" | "free" | "billions"> {
  const { discount: _, ...prices } = pricing;
  const perMillion = (key: string): number => Number((dollars(prices[key]) * 1e6).toPrecision(9));
  const [input, output] = [perMillion("prompt"), perMillion("completion")];
  const cache = {
    cacheRead: perMillion("input_cache_read") || undefined,
    cacheWrite: perMillion("input_cache_write") || undefined,
  };
  // Router models list a price of -1, which means unknown rather than free.
  const rates = input >= 0 && output >= 0 ? { input, output, ...cache } : undefined;
  const isNothing = (value: unknown): boolean =>
    value === null || dollars(value) === 0 || (Array.isArray(value) && !value.length);
  const sizes = [...description.matchAll(/(\d+(?:\.\d+)?)[ -]?(B\b|billion|T\b|trillion)\)?(?=[ -](?:total|param))/gi)]
    .map(([, count, unit = ""]) => Number(count) * (/^t/i.test(unit) ? 1000 : 1));
  return {
    tools: supported_parameters.includes("tools") && (architecture?.output_modalities?.includes("text") ?? true),
    efforts: supported_parameters.includes("reasoning") ? [...COMMON_LEVELS, "xhigh"] : [],
    needsCacheMarks: /^~?anthropic\//.test(id) || (id.startsWith("qwen/") && dollars(prices.input_cache_write) > 0),
    rates,
    free: rates !== undefined && Object.values(prices).every(isNothing),
    billions: sizes.length ? Math.max(...sizes) : undefined,
  };
}

function dollars(value: unknown): number {
  return typeof value === "number" || (typeof value === "string" && value.trim()) ? Number(value) : NaN;
}

/** Finds a model by name or alias, also without its date or with a routing suffix. */
export function findModel(models: readonly HostedModel[], wanted: string): HostedModel | undefined {
  const name = wanted.toLowerCase().replace(/^models\//, "");
  const exact = models.find((model) => [model.name, ...model.aliases].some((own) => own.toLowerCase() === name));
  if (exact) return { ...exact, name: exact.name.toLowerCase() === name ? exact.name : name };
  const undated = name.replace(/-(?:latest|0)$/, "");
  const unrouted = name.replace(/(?::(?:nitro|floor|online|exacto))+$/, "");
  const related = models.find((model) => model.name === unrouted || model.name.replace(/-\d{8}$/, "") === undated);
  // A routing suffix can add to the price.
  return related && { ...related, name, free: false };
}
