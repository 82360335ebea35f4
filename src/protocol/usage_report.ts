import { formatShort } from "../util/format.ts";
import { oneLine } from "../util/text.ts";
import { usageError } from "./errors.ts";
import type { Usage } from "./events.ts";

/** Totals for a set of requests. `cost_usd` is what was charged. */
export interface Tally extends Usage {
  requests: number;
  /** What requests on a subscription would have cost at API prices. */
  estimated_usd: number;
  /** Measured from the start of a request to the end of its reply. */
  latency?: Latency;
  rating?: { mean: number; count: number };
}

export interface Latency {
  median_ms: number;
  p95_ms: number;
}

export type Named<T> = T & { name: string };
/** Most frequent first. */
export type Counts = Named<{ count: number }>[];

/** Totals from the event log. */
export interface Activity {
  from?: string;
  tools: Named<{ calls: number; failed: number; refused: number; latency?: Latency }>[];
  gate: Counts;
  /** Blocked and rate-limited calls, by the rule responsible. */
  refusals: Counts;
  retries: Counts;
  compactions: Counts;
  tokens_compacted: number;
  endings: Counts;
  checks: Counts;
  tasks: Counts;
  hooks: Counts;
  /** Hits and misses of memory and code index lookups. */
  recall: Counts;
}

export type Step = "day" | "week" | "month" | "year";

/** Dates are local, in the form 2027-01-31. */
export interface UsageReport {
  /** The requested period. Without it, the report covers the whole log. */
  days?: number;
  from: string;
  to: string;
  total: Tally;
  /** Sorted by cost, then by number of requests. */
  models: Named<Tally & { billing?: string }>[];
  modes: Named<Tally>[];
  efforts: Named<Tally>[];
  /** Only the days with usage, oldest first. */
  by_day: Named<Tally>[];
  /** The whole period without gaps, in few enough steps to chart. Each point is named after its first day. */
  timeline: { step: Step; points: Named<Tally>[] };
  activity: Activity;
  skipped_lines: number;
}

const MAX_DAYS = 3650;

/** Parses `7`, `7d`, `7 days` or `today`. Returns undefined, meaning all time, for `all` or an empty string. */
export function parseDays(text = ""): number | undefined {
  const word = text.trim().toLowerCase();
  if (!word || word === "all") return undefined;
  const days = word === "today" ? 1 : Number(/^(\d+) *(?:d|days?)?$/.exec(word)?.[1]);
  if (days >= 1 && days <= MAX_DAYS) return days;
  throw usageError(`Invalid period "${oneLine(text, 40)}". Use a number of days from 1 to ${MAX_DAYS}, or "all".`);
}

export function periodName({ days }: Pick<UsageReport, "days">): string {
  return !days ? "All time" : days === 1 ? "Today" : `Last ${days} days`;
}

export function isUnused({ models, activity }: UsageReport): boolean {
  return !models.length && !activity.from;
}

export interface ActivityGroup {
  title: string;
  counts: Counts;
  note?: string;
}

export function activityGroups(activity: Activity): ActivityGroup[] {
  const spaced = (counts: Counts): Counts =>
    counts.map(({ name, count }) => ({ name: name.replace(/[_-]/g, " "), count }));
  const freed = activity.tokens_compacted ? `${formatShort(activity.tokens_compacted)} tokens freed` : undefined;
  return [
    { title: "Security gate", counts: spaced(activity.gate) },
    { title: "Refused by", counts: activity.refusals },
    { title: "Turn endings", counts: spaced(activity.endings) },
    { title: "Retries", counts: spaced(activity.retries) },
    { title: "Compactions", counts: activity.compactions, note: freed },
    { title: "Checks", counts: activity.checks },
    { title: "Tasks", counts: spaced(activity.tasks) },
    { title: "Hooks", counts: activity.hooks },
    { title: "Recall", counts: activity.recall },
  ].filter(({ counts }) => counts.length);
}
