import type { Rates } from "../../config/schema.ts";
import type { Usage } from "../../protocol/events.ts";

/** In US dollars per million tokens. A prompt of over `long.above` tokens is charged at the `long` rates throughout. */
export type Price = Rates & { long?: Rates & { above: number } };

export function costOf(usage: Usage, price: Price): number {
  const { input_tokens, output_tokens, cached_tokens = 0, cache_write_tokens = 0 } = usage;
  const rates = price.long && input_tokens > price.long.above ? price.long : price;
  const { input, output, cacheRead = input, cacheWrite = input } = rates;
  const uncached = Math.max(0, input_tokens - cached_tokens - cache_write_tokens);
  return (uncached * input + cached_tokens * cacheRead + cache_write_tokens * cacheWrite + output_tokens * output) /
    1e6;
}
