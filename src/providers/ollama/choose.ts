import type { ListedModel, ModelFacts } from "./catalog.ts";

const DEFAULT_WINDOW = 16_384;
const LEAST_WINDOW = 8192;
/** The share of memory that a model's weights may take and leave room for its cache and the user's work. */
const MEMORY_SHARE = 0.6;
/** A model made for code counts as one this much larger. */
const CODE_BONUS = 2;

export interface Circumstances {
  preferred?: string;
  loaded: readonly string[];
  memoryBytes: number;
}

/**
 * The local models in the order to try them: the session's own, one that is loaded already, the largest
 * that fits in memory, and last those that do not fit, smallest first.
 */
export function rankModels(
  installed: readonly ListedModel[],
  { preferred, loaded, memoryBytes }: Circumstances,
): string[] {
  const merit = ({ name, bytes }: ListedModel): number =>
    bytes > memoryBytes * MEMORY_SHARE ? -bytes : bytes * (/code|devstral/i.test(name) ? CODE_BONUS : 1);
  const standing = ({ name }: ListedModel): number => name === preferred ? 2 : loaded.includes(name) ? 1 : 0;
  return installed
    .filter(({ cloud }) => !cloud)
    .sort((a, b) => standing(b) - standing(a) || merit(b) - merit(a))
    .map(({ name }) => name);
}

/** The `num_ctx` for a model that has none stored yet. */
export function proposeWindow({ ownWindow, trainedWindow }: ModelFacts): number {
  return Math.min(Math.max(ownWindow ?? DEFAULT_WINDOW, LEAST_WINDOW), trainedWindow ?? Infinity);
}

/** Servers before 0.12.4 ignore `truncate` and `shift`. A build from source calls itself 0.0.0. */
export function refusesOverflow(version: string): boolean {
  const [major = 0, minor = 0, patch = 0] = version.split(/\D+/).map(Number);
  return major * 1e6 + minor * 1e3 + patch >= 12_004;
}
