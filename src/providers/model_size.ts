// Decides how much help a model gets from kolk, and how much room.
import type { ModelSize } from "../protocol/choices.ts";
import { billionsOf } from "./families.ts";
import { estimateRung } from "./ladder.ts";

export interface SizeEvidence {
  id: string;
  parameters: number | undefined;
  window: number;
  /** A service runs it, as opposed to one of the user's machines. */
  isHosted: boolean;
}

/** In billions of parameters. */
const MEDIUM_FROM = 8.5;
const LARGE_FROM = 60;
/** Hardly any laptop has room for this window, so the server is probably a proxy. */
const LARGE_WINDOW = 200_000;

export function sizeOfModel(model: SizeEvidence): ModelSize {
  const billions = billionsOf(model);
  if (billions < MEDIUM_FROM) return "small";
  if (model.isHosted) return "large";
  if (billions < Infinity) return billions < LARGE_FROM ? "medium" : "large";
  return estimateRung({ name: model.id }) || model.window >= LARGE_WINDOW ? "large" : "medium";
}
