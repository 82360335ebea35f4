import type { Environment } from "../platform/environment.ts";
import { usageError } from "../protocol/errors.ts";

/** What kolk does for a small model. `KOLK_WITHOUT` switches each off, to measure what it is worth. */
export const MECHANISMS = [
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

export type Feature = typeof MECHANISMS[number];
export type Features = ReadonlySet<Feature>;

/** Reads a list such as `edits,check` or `all`. `origin` names where it was written. */
export function parseMechanisms(list: string, origin: string): Feature[] {
  return list.toLowerCase().split(/[\s,]+/).filter(Boolean).flatMap((word) => {
    const named = MECHANISMS.filter((mechanism) => word === "all" || mechanism === word);
    if (named.length) return named;
    throw usageError(
      `${origin} names "${word}", which is no mechanism. Use all, or some of: ${MECHANISMS.join(", ")}.`,
    );
  });
}

/** The mechanisms that are on. */
export function featuresIn(env: Environment): Features {
  const off = parseMechanisms(env.KOLK_WITHOUT ?? "", "KOLK_WITHOUT");
  return new Set(MECHANISMS.filter((mechanism) => !off.includes(mechanism)));
}
