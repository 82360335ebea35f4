import type { Effort } from "../../protocol/choices.ts";

/** The vendors' words, from least to most. They include all of kolk's. */
const LEVELS = ["none", "minimal", "low", "medium", "high", "xhigh", "max", "ultra"];
/** For a model whose levels are not known. */
export const COMMON_LEVELS: readonly string[] = ["low", "medium", "high"];

/** The highest of the `offered` levels that is not above the effort, or else the lowest. */
export function stepDown(effort: Effort, offered: readonly string[]): string | undefined {
  const known = LEVELS.filter((level) => offered.includes(level));
  return known.findLast((level) => LEVELS.indexOf(level) <= LEVELS.indexOf(effort)) ?? known[0];
}
