import * as z from "zod/mini";
import type { Rates } from "../../src/config/schema.ts";
import type { CatalogEntry } from "../../src/providers/catalog/abilities.ts";
import type { Price } from "../../src/providers/catalog/price.ts";
import type { ServiceName } from "../../src/providers/model_reference.ts";
import { COMMON_LEVELS } from "../../src/providers/reasoning_levels.ts";

/** LiteLLM's name for each service. OpenRouter reports all of this itself. */
const PROVIDERS: Partial<Record<ServiceName, string>> = {
  anthropic: "anthropic",
  openai: "openai",
  google: "gemini",
  xai: "xai",
  groq: "groq",
  deepseek: "deepseek",
  mistral: "mistral",
  moonshot: "moonshot",
  zai: "zai",
  together: "together_ai",
  fireworks: "fireworks_ai",
  cerebras: "cerebras",
};

const size = z.catch(z.optional(z.int().check(z.positive())), undefined);
const rowSchema = z.looseObject({
  litellm_provider: z.string(),
  mode: z.enum(["chat", "responses"]),
  supports_function_calling: z.literal(true),
  max_input_tokens: size,
  max_output_tokens: size,
  reasoning_effort_levels: z.optional(z.array(z.string())),
});
type Row = z.infer<typeof rowSchema>;

/** Keeps the models that can call tools, sorted by name. Throws if a service has none, as after a change of format. */
export function convertCatalog(source: unknown): Record<string, Record<string, CatalogEntry>> {
  const rows = Object.entries(z.record(z.string(), z.unknown()).parse(source)).flatMap(([key, value]) => {
    const row = rowSchema.safeParse(value).data;
    return row ? { name: key.replace(`${row.litellm_provider}/`, ""), row } : [];
  }).sort((a, b) => a.name < b.name ? -1 : 1);
  return Object.fromEntries(
    Object.entries(PROVIDERS).map(([service, provider]) => {
      const own = rows.filter(({ row }) => row.litellm_provider === provider);
      if (!own.length) throw new Error(`it has no models of ${provider}`);
      return [service, Object.fromEntries(own.map(({ name, row }) => [name, entryOf(name, row)]))];
    }),
  );
}

function entryOf(name: string, row: Row): CatalogEntry {
  const isClaude = row.litellm_provider === "anthropic";
  return {
    window: row.max_input_tokens,
    maxOutput: row.max_output_tokens,
    // Most rows omit what they do not know, so a missing flag is not a no.
    vision: typeof row.supports_vision === "boolean" ? row.supports_vision : undefined,
    efforts: effortsOf(name, row),
    thinking: isClaude && row.supports_reasoning ? (row.supports_adaptive_thinking ? "adaptive" : "budget") : undefined,
    fixedSampling: row.supports_sampling_params === false || undefined,
    price: priceOf(row),
  };
}

function effortsOf(name: string, row: Row): string[] | undefined {
  if (row.reasoning_effort_levels) return row.reasoning_effort_levels;
  const takesLevels = row.supports_output_config || name.includes("gpt-oss") ||
    (row.supports_reasoning && ["openai", "gemini"].includes(row.litellm_provider) && !/chat|gemma/.test(name));
  const isTaken = (level: string): unknown =>
    row[`supports_${level}_reasoning_effort`] ?? COMMON_LEVELS.includes(level);
  return takesLevels ? ["none", ...COMMON_LEVELS, "xhigh", "max"].filter(isTaken) : undefined;
}

function priceOf(row: Row): Price | undefined {
  const thousands = Object.keys(row).map((key) => /^input_cost_per_token_above_(\d+)k_tokens$/.exec(key)?.[1]).find(
    Boolean,
  );
  const [usual, long] = [ratesOf(row, ""), ratesOf(row, `_above_${thousands}k_tokens`)];
  return usual && { ...usual, long: long && { above: Number(thousands) * 1000, ...long } };
}

/** A price of zero often stands for an unknown one, and would defeat a budget, so it is left out. */
function ratesOf(row: Row, suffix: string): Rates | undefined {
  const rate = (key: string): number | undefined =>
    Number((Number(row[key + suffix]) * 1e6).toPrecision(6)) || undefined;
  const [input, output] = [rate("input_cost_per_token"), rate("output_cost_per_token")];
  if (!input || !output) return undefined;
  return {
    input,
    output,
    cacheRead: rate("cache_read_input_token_cost"),
    cacheWrite: rate("cache_creation_input_token_cost"),
  };
}
