import type { Usage } from "../../protocol/events.ts";

/** What has been added to running totals. Where one has shrunk, the program has begun to count anew. */
export function growth(totals: Usage, before: Usage): Usage {
  const added = {
    input_tokens: totals.input_tokens - before.input_tokens,
    output_tokens: totals.output_tokens - before.output_tokens,
    cost_usd: totals.cost_usd - before.cost_usd,
  };
  return Object.values(added).some((amount) => amount < 0) ? totals : added;
}
