import type { Environment } from "../platform/environment.ts";
import { usageError } from "../protocol/errors.ts";

/** The features that help small models. `KOLK_WITHOUT` turns them off, to measure the effect of each. */
export const FEATURES = [
  "calls",
  "prompt-tools",
  "edits",
  "recovery",
  "syntax",
  "check",
  "compaction",
  "profile",
  "guidance",
  "search",
  "mutations",
  "lines",
  "corrections",
  "insertions",
  "reproduction",
  "steps",
  "rewrites",
] as const;

export type Feature = typeof FEATURES[number];
export type Features = ReadonlySet<Feature>;

/** Parses a list such as `edits,check` or `all`. `origin` names its source in error messages. */
export function parseFeatures(list: string, origin: string): Feature[] {
  return list.toLowerCase().split(/[\s,]+/).filter(Boolean).flatMap((word) => {
    const named = FEATURES.filter((feature) => word === "all" || feature === word);
    if (named.length) return named;
    throw usageError(`Unknown feature "${word}" in ${origin}. Use all, or any of: ${FEATURES.join(", ")}.`);
  });
}

export function featuresIn(env: Environment): Features {
  const off = parseFeatures(env.KOLK_WITHOUT ?? "", "KOLK_WITHOUT");
  return new Set(FEATURES.filter((feature) => !off.includes(feature)));
}
