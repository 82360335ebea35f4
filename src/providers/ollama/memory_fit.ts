import type { Hardware } from "../../platform/hardware.ts";
import type { OllamaListedModel } from "./model_info.ts";

const GB = 1e9;
/** The runner's own buffers: a fixed part, and one that grows with the model. */
const OVERHEAD = { fixed: 0.4 * GB, share: 0.05 };
/** The RAM reserved for other applications. */
const RAM_HEADROOM = { share: 0.1, least: 0.5 * GB, most: 4 * GB };
const HEADROOM_PER_CARD = 0.5 * GB;

/** The memory available to a model, in bytes. */
export interface MemoryBudget {
  freeRam: number;
  /** Counts only cards with dedicated memory. */
  freeVram: number;
  /** Memory used by loaded models. It counts as free, because Ollama unloads them to make room. */
  held: number;
  headroom: number;
  /** Free and held memory, minus the headroom. */
  total: number;
  /** The part of the total that an accelerator can use. */
  accelerated: number;
}

export interface Footprint {
  weights: number;
  cachePerToken: number | undefined;
}

export interface Fit {
  weights: number;
  cachePerToken: number;
  cacheAssumed: boolean;
  window: number;
  cache: number;
  overhead: number;
  need: number;
  place: "accelerator" | "split" | "ram" | "swap";
}

export function memoryBudget({ memory, accelerators }: Hardware, loaded: readonly OllamaListedModel[]): MemoryBudget {
  const cards = accelerators.flatMap(({ vram }) => vram ?? []);
  const unified = accelerators.some(({ vram }) => !vram);
  const inVram = unified ? 0 : sum(loaded.map(({ vramBytes = 0 }) => vramBytes));
  const freeVram = sum(cards.map(({ free }) => free));
  // Mapped weights may already count as available, so the sum is capped at the pool's size.
  const heldRam = Math.min(sum(loaded.map(({ bytes }) => bytes)) - inVram, memory.total - memory.available);
  const heldVram = Math.min(inVram, sum(cards.map(({ total }) => total)) - freeVram);
  const ramHeadroom = Math.min(Math.max(memory.total * RAM_HEADROOM.share, RAM_HEADROOM.least), RAM_HEADROOM.most);
  const vramHeadroom = Math.min(cards.length * HEADROOM_PER_CARD, freeVram + heldVram);
  const held = heldRam + heldVram;
  const headroom = Math.min(ramHeadroom, memory.available + heldRam) + vramHeadroom;
  const total = memory.available + freeVram + held - headroom;
  const accelerated = unified ? total : freeVram + heldVram - vramHeadroom;
  return { freeRam: memory.available, freeVram, held, headroom, total, accelerated };
}

export function fitOf({ weights, cachePerToken: known }: Footprint, window: number, room: MemoryBudget): Fit {
  const cachePerToken = known ?? assumedCachePerToken(weights);
  const cache = cachePerToken * window;
  const overhead = OVERHEAD.fixed + OVERHEAD.share * weights;
  const need = weights + cache + overhead;
  const place = need > room.total
    ? "swap"
    : need <= room.accelerated
    ? "accelerator"
    : room.accelerated
    ? "split"
    : "ram";
  return { weights, cachePerToken, cacheAssumed: known === undefined, window, cache, overhead, need, place };
}

/** Fitted to common models: about 140 kB at 5 GB of weights, and 290 kB at 20 GB. */
function assumedCachePerToken(weights: number): number {
  return Math.round(64e3 * Math.sqrt(weights / GB));
}

function sum(numbers: readonly number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}
