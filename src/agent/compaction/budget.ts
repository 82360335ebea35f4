import type { Settings } from "../../config/schema.ts";
import { thresholds } from "./measure.ts";
import type { Room } from "./plan.ts";

export interface Pressure {
  window: number;
  /** The size of the request as it stands. */
  tokens: number;
  /** The threshold that it passed. */
  threshold?: number;
  /** How often the server has refused it. */
  refusals?: number;
}

/** Estimates of the request's parts. */
export interface Sizes {
  whole: number;
  /** The prompt prefix and the task. */
  fixed: number;
  summary: number;
}

export interface Budget {
  room: Room;
  /** The server's tokens for each estimated one. */
  scale: number;
}

const SUMMARY_TOKENS = { least: 120, most: 3000 };

/** A local server reads again all that stays, so a compaction goes deep and the next one comes late. */
export function budgetFor(pressure: Pressure, sizes: Sizes, settings: Settings["session"]): Budget {
  const { window, tokens, refusals = 0, threshold = thresholds(window, undefined).inTurn } = pressure;
  const scale = clamp(tokens / sizes.whole, 0.5, 3);
  // Each refusal shows the figures to be wrong, so each halves what is tried.
  const free = (size: number): number => Math.max(0, size / scale - sizes.fixed) / 2 ** Math.max(0, refusals - 1);
  const limit = free(window * (refusals ? 3 / 4 : 15 / 16));
  const target = free(threshold) * 0.4;
  const next = clamp(free(threshold) / 5, SUMMARY_TOKENS.least, SUMMARY_TOKENS.most);
  // A number that the user has set yields only to the window.
  const recent = settings?.compactionKeepRecent ? Math.min(limit, free(window * 2 / 3)) - next : target * 2 / 3;
  return { scale, room: { target, limit, recent, summary: { now: sizes.summary, next } } };
}

function clamp(value: number, least: number, most: number): number {
  return Math.min(Math.max(value, least), most);
}
