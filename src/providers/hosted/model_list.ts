import * as z from "zod/mini";
import type { ServiceName } from "../model_reference.ts";
import { COMMON_LEVELS } from "../reasoning_levels.ts";

export const hostedModel = z.object({
  name: z.string(),
  aliases: z.array(z.string()),
  window: z.number(),
  longestReply: z.optional(z.number()),
  /** The model supports chat completions with tool calls. */
  tools: z.boolean(),
  vision: z.optional(z.boolean()),
  /** The reasoning levels it supports, lowest first. */
  efforts: z.array(z.string()),
  /** The service caches a prompt only if it has `cache_control` marks. */
  needsCacheMarks: z.boolean(),
  /** In US dollars per token. */
  price: z.optional(z.object({ input: z.number(), output: z.number() })),
  free: z.boolean(),
  billions: z.optional(z.number()),
  createdAt: z.optional(z.number()),
  endsAt: z.optional(z.number()),
});
export type HostedModel = z.infer<typeof hostedModel>;

/** Ignores a field of an unexpected type instead of rejecting the whole row. */
function maybe<T>(schema: z.ZodMiniType<T>): z.ZodMiniType<T | undefined> {
  return z.catch(z.optional(schema), undefined);
}

const size = maybe(z.number().check(z.positive()));
const amount = maybe(z.number().check(z.nonnegative()));
const words = maybe(z.array(z.string()));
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
  max_input_tokens: size,
  max_tokens: size,
  top_provider: maybe(z.object({ context_length: size })),
  architecture: maybe(z.object({ input_modalities: words, output_modalities: words })),
  supported_parameters: words,
  capabilities: maybe(z.object({ reasoning_effort: words })),
  pricing: maybe(z.record(z.string(), z.unknown())),
  prompt_text_token_price: amount,
  completion_text_token_price: amount,
});
type Row = z.infer<typeof rowSchema>;

export const listSchema = z.object({ data: z.array(maybe(rowSchema)) });

/** Context windows for services that list none. For gpt-5 this is the input limit. */
const WINDOWS: readonly [RegExp, number][] = [
  [/^gemini|^gpt-4\.1/, 1_047_576],
  [/^gpt-3/, 16_385],
  [/^gpt-4(?:-0\d{3})?$/, 8192],
  [/^gpt-[5-9](?!.*chat)/, 272_000],
  [/^grok-(?:[4-9]|code)/, 256_000],
  [/^claude|^o\d/, 200_000],
];
const DEFAULT_WINDOW = 128_000;

const NO_CHAT = /embed|whisper|tts|audio|realtime|transcribe|moderation|guard|image|imagine|video|search|computer-use/;
/** Only OpenRouter lists tool support. OpenAI's `codex` and `pro` models are not available for chat completions. */
const TAKES_TOOLS: Record<Exclude<ServiceName, "openrouter">, RegExp> = {
  anthropic: /^claude/,
  openai: /^(?!o1-mini|o1-preview|.*(?:codex|-pro\b|instruct))(?:ft:)?(?:gpt-\d|o\d)/,
  google: /^gemini(?!.*(?:live|robotics))/,
  xai: /^grok(?!.*multi-agent)/,
  groq: /^(?!.*(?:compound|orpheus|playai|allam))/,
};

/** Anthropic is missing because its OpenAI-compatible API ignores `reasoning_effort`. */
const EFFORTS: Partial<Record<ServiceName, [RegExp, readonly string[]]>> = {
  openai: [/^(?:gpt-[5-9](?!.*chat)|o\d)/, COMMON_LEVELS],
  google: [/^gemini-(?!1|2\.0)/, COMMON_LEVELS],
  xai: [/^grok-3-mini/, ["low", "high"]],
  groq: [/gpt-oss/, COMMON_LEVELS],
};
/** xAI lists prices in cents per hundred million tokens. */
const XAI_PRICE_UNIT = 1e-10;

export function readList(service: ServiceName, { data }: z.infer<typeof listSchema>): HostedModel[] {
  return data.flatMap((row) => row && row.active !== false ? describe(service, row) : []);
}

/** Returns default properties for a model that the service does not list. */
export function unlistedModel(service: ServiceName, name: string): HostedModel {
  return { ...describe(service, rowSchema.parse({ id: name })), tools: true };
}

function describe(service: ServiceName, row: Row): HostedModel {
  const name = row.id.replace(/^models\//, "");
  const reported = [row.context_length, row.top_provider?.context_length, row.context_window, row.max_input_tokens]
    .flatMap((window) => window ?? []);
  const [thinks, levels = []] = EFFORTS[service] ?? [];
  const { prompt_text_token_price: input, completion_text_token_price: output } = row;
  return {
    name,
    aliases: row.aliases ?? [],
    window: Math.floor(
      reported.length ? Math.min(...reported) : WINDOWS.find(([sign]) => sign.test(name))?.[1] ?? DEFAULT_WINDOW,
    ),
    longestReply: row.max_tokens,
    vision: row.architecture?.input_modalities?.includes("image"),
    createdAt: row.created ? row.created * 1000 : Date.parse(row.created_at ?? "") || undefined,
    endsAt: Date.parse(row.expiration_date ?? "") || undefined,
    ...service === "openrouter" ? openRouterFacts(row) : {
      tools: TAKES_TOOLS[service].test(name) && !NO_CHAT.test(name),
      efforts: row.capabilities?.reasoning_effort ?? (thinks?.test(name) ? [...levels] : []),
      needsCacheMarks: false,
      price: input && output ? { input: input * XAI_PRICE_UNIT, output: output * XAI_PRICE_UNIT } : undefined,
      free: false,
    },
  };
}

function openRouterFacts(
  { id, description = "", pricing = {}, supported_parameters = [], architecture }: Row,
): Pick<HostedModel, "tools" | "efforts" | "needsCacheMarks" | "price" | "free" | "billions"> {
  const { discount: _, ...prices } = pricing;
  const [input, output] = [dollars(prices.prompt), dollars(prices.completion)];
  // Router models list a price of -1, which means unknown rather than free.
  const price = input >= 0 && output >= 0 ? { input, output } : undefined;
  const isNothing = (value: unknown): boolean =>
    value === null || dollars(value) === 0 || (Array.isArray(value) && !value.length);
  const sizes = [...description.matchAll(/(\d+(?:\.\d+)?)[ -]?(B\b|billion|T\b|trillion)\)?(?=[ -](?:total|param))/gi)]
    .map(([, count, unit = ""]) => Number(count) * (/^t/i.test(unit) ? 1000 : 1));
  return {
    tools: supported_parameters.includes("tools") && (architecture?.output_modalities?.includes("text") ?? true),
    efforts: supported_parameters.includes("reasoning") ? [...COMMON_LEVELS, "xhigh"] : [],
    needsCacheMarks: /^~?anthropic\//.test(id) || (id.startsWith("qwen/") && dollars(prices.input_cache_write) > 0),
    price,
    free: price !== undefined && Object.values(prices).every(isNothing),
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
