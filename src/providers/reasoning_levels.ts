/** The reasoning levels of all services and vendors, lowest first. kolk's effort levels are a subset. */
const LEVELS = ["none", "minimal", "low", "medium", "high", "xhigh", "max", "ultra"];
export const COMMON_LEVELS: readonly string[] = ["low", "medium", "high"];

/** Returns the highest offered level that does not exceed `wanted`, or else the lowest offered. */
export function stepDown(wanted: string, offered: readonly string[]): string | undefined {
  const known = LEVELS.filter((level) => offered.includes(level));
  return known.findLast((level) => LEVELS.indexOf(level) <= LEVELS.indexOf(wanted)) ?? known[0];
}
