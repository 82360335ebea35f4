import type { Environment } from "../platform/environment.ts";
import { usageError } from "../protocol/errors.ts";

/** What kolk does for a small model. `KOLK_WITHOUT` switches each off, to measure what it is worth. */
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
] as const;

export type Feature = typeof FEATURES[number];
export type Features = ReadonlySet<Feature>;

/** Reads a list such as `edits,check` or `all`. `origin` names where it was written. */
export function parseFeatures(list: string, origin: string): Feature[] {
  return list.toLowerCase().split(/[\s,]+/).filter(Boolean).flatMap((word) => {
    const named = FEATURES.filter((feature) => word === "all" || feature === word);
    if (named.length) return named;
    throw usageError(
      `${origin} names "${word}", which is no mechanism. Use all, or some of: ${FEATURES.join(", ")}.`,
    );
  });
}

/** The mechanisms that are on. */
export function featuresIn(env: Environment): Features {
  const off = parseFeatures(env.KOLK_WITHOUT ?? "", "KOLK_WITHOUT");
  return new Set(FEATURES.filter((feature) => !off.includes(feature)));
}
