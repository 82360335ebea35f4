import type { OllamaListedModel, OllamaModelInfo } from "./model_info.ts";
import { fitOf, type MemoryBudget } from "./memory_fit.ts";

const DEFAULT_WINDOW = 16_384;
export const MIN_WINDOW = 8192;
/** Past these, reading a full window takes longer than anyone waits. */
const MAX_WINDOW = { accelerated: 65_536, otherwise: 32_768 };
/** The share of memory that a model's weights may take and leave room for its cache and the user's work. */
const MEMORY_SHARE = 0.6;
/** A model made for code counts as one this much larger. */
const CODE_BONUS = 2;

export interface RankingOptions {
  preferred?: string;
  loaded: readonly string[];
  memoryBytes: number;
}

/**
 * The local models in the order to try them: the session's own, one that is loaded already, the largest
 * that fits in memory, and last those that do not fit, smallest first.
 */
export function rankModels(
  installed: readonly OllamaListedModel[],
  { preferred, loaded, memoryBytes }: RankingOptions,
): string[] {
  const merit = ({ name, bytes }: OllamaListedModel): number =>
    bytes > memoryBytes * MEMORY_SHARE ? -bytes : bytes * (/code|devstral/i.test(name) ? CODE_BONUS : 1);
  const standing = ({ name }: OllamaListedModel): number => name === preferred ? 2 : loaded.includes(name) ? 1 : 0;
  return installed
    .filter(({ cloud }) => !cloud)
    .sort((a, b) => standing(b) - standing(a) || merit(b) - merit(a))
    .map(({ name }) => name);
}

/** The `num_ctx` for a model that has none stored yet. `memory` is left out where it is not known. */
export function proposeWindow(
  { ownWindow, trainedWindow = Infinity, cachePerToken }: OllamaModelInfo,
  memory?: { weights: number; room: MemoryBudget },
): number {
  const bounded = (window: number): number => Math.min(Math.max(window, MIN_WINDOW), trainedWindow);
  if (!memory || !cachePerToken) return bounded(ownWindow ?? DEFAULT_WINDOW);
  const { weights, room } = memory;
  const least = fitOf({ weights, cachePerToken }, bounded(0), room);
  // A window that pushes layers off the accelerator costs more than it gives.
  const accelerated = least.place === "accelerator";
  const spare = (accelerated ? room.accelerated : room.total) - (least.need - least.cache);
  // The choice is kept, so it leaves half of any RAM for a day when more is running.
  const budget = accelerated && room.accelerated < room.total ? spare : spare / 2;
  let window = ownWindow ?? MAX_WINDOW[accelerated ? "accelerated" : "otherwise"];
  while (window > MIN_WINDOW && bounded(window) * cachePerToken > budget) window = Math.floor(window / 2);
  return bounded(window);
}

/** A setting wins over the stored window, and a cloud model's is the service's own. Undefined when none is fixed yet. */
export function fixedWindow(
  info: OllamaModelInfo,
  set: number | undefined,
  stored: number | undefined,
): number | undefined {
  const window = set ?? (info.cloud ? info.trainedWindow : undefined) ?? stored;
  return window && Math.min(window, info.trainedWindow ?? window);
}

/** Servers before 0.12.4 ignore `truncate` and `shift`. A build from source calls itself 0.0.0. */
export function refusesOverflow(version: string): boolean {
  const [major = 0, minor = 0, patch = 0] = version.split(/\D+/).map(Number);
  return major * 1e6 + minor * 1e3 + patch >= 12_004;
}
