import type { Price } from "./price.ts";

/** What a request to a hosted model may contain. */
export interface Abilities {
  /** The most tokens in one reply. */
  maxOutput?: number;
  /** The reasoning levels that it takes. */
  efforts?: string[];
  /** How a Claude model thinks: as much as its effort calls for, or within a number of tokens. */
  thinking?: "adaptive" | "budget";
  /** It rejects a temperature. */
  fixedSampling?: boolean;
}

export interface CatalogEntry extends Abilities {
  /** The most tokens in one prompt. */
  window?: number;
  vision?: boolean;
  price?: Price;
}
