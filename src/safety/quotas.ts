import { EFFORT_LIMITS } from "../config/effort_limits.ts";
import type { Settings } from "../config/schema.ts";
import { canonicalTool } from "./rules.ts";

export type QuotaSettings = NonNullable<Settings["security"]>["rateLimits"];

export interface Limits {
  perMinute: number;
  perSession: number;
}

/** A tool's total number of calls, and the times of its recent ones. */
export interface Use {
  count: number;
  recent: number[];
}

const MINUTE_MS = 60_000;
const DEFAULTS: ReadonlyMap<string, Limits> = new Map([
  ["bash", { perMinute: 20, perSession: 200 }],
  ["fetch", { perMinute: 30, perSession: 300 }],
  ["subagent", { perMinute: 5, perSession: 40 }],
]);
const OTHERS: Limits = { perMinute: 60, perSession: 600 };

export function configuredLimits(tool: string, settings: QuotaSettings): Partial<Limits> | undefined {
  return Object.entries(settings?.perTool ?? {}).findLast(([name]) => canonicalTool(name) === tool)?.[1];
}

/** The default limits scale with the turn's limit of `rounds`. Configured limits do not. */
export function limitsOf(tool: string, settings: QuotaSettings, rounds: number): Limits {
  const { perMinute, perSession } = DEFAULTS.get(tool) ?? OTHERS;
  const set = configuredLimits(tool, settings);
  const growth = Math.max(1, rounds / EFFORT_LIMITS.medium.toolRounds);
  return { perMinute: set?.perMinute ?? perMinute, perSession: set?.perSession ?? Math.ceil(perSession * growth) };
}

/** Returns the limit that one more call would exceed, and how many seconds until it would not. */
export function overrun(
  { count, recent }: Use,
  limits: Limits,
  now: number,
): { per: keyof Limits; seconds: number } | undefined {
  if (count >= limits.perSession) return { per: "perSession", seconds: Infinity };
  const counting = withinMinute(recent, now);
  if (counting.length < limits.perMinute) return undefined;
  const freedAt = (counting[counting.length - Math.ceil(limits.perMinute)] ?? Infinity) + MINUTE_MS;
  return { per: "perMinute", seconds: Math.ceil((freedAt - now) / 1000) };
}

export function afterCall({ count, recent }: Use, now: number): Use {
  return { count: count + 1, recent: [...withinMinute(recent, now), now] };
}

function withinMinute(times: readonly number[], now: number): number[] {
  return times.filter((time) => time <= now && now - time < MINUTE_MS);
}
