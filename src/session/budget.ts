// Enforces --max-cost.
import { usageError } from "../protocol/errors.ts";
import type { Route } from "../providers/registry.ts";

/** Returns why no further request may be paid for. A model that costs nothing never reaches even a budget of zero. */
export function budgetReached(spent: number, maxCost: number | undefined, unpricedModel?: string): string | undefined {
  if (maxCost === undefined) return undefined;
  if (unpricedModel) return `--max-cost cannot be enforced. ${noPriceFor(unpricedModel)}`;
  if (!spent || spent < maxCost) return undefined;
  const cost = spent.toFixed(4);
  return `The run has cost $${cost}, and --max-cost is $${maxCost}. The turn is paused: continue with 'kolk -r -p /resume' and a higher limit.`;
}

/** Throws before the first request if it is already known that its cost will not be. */
export function refuseUnenforceable(maxCost: number | undefined, { billing, price, hidesCost, id }: Route): void {
  if (maxCost === undefined || billing !== "paid" || price || !hidesCost) return;
  throw usageError(`--max-cost cannot be enforced, so nothing was sent. ${noPriceFor(id)}`);
}

export function noPriceFor(model: string): string {
  return `kolk knows no price for ${model}. Set "price": {"input": 3, "output": 15}, in dollars per million tokens, ` +
    "under its name in models.options.";
}
