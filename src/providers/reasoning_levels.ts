/** The words of services and vendors for how hard a model thinks, from least to most. They include all of kolk's. */
const LEVELS = ["none", "minimal", "low", "medium", "high", "xhigh", "max", "ultra"];
/** What nearly every model that thinks takes. */
export const COMMON_LEVELS: readonly string[] = ["low", "medium", "high"];

/** The highest of the `offered` levels that is not above the `wanted` one, or else the lowest. */
export function stepDown(wanted: string, offered: readonly string[]): string | undefined {
  const known = LEVELS.filter((level) => offered.includes(level));
  return known.findLast((level) => LEVELS.indexOf(level) <= LEVELS.indexOf(wanted)) ?? known[0];
}
