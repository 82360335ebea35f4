import { formatShort } from "../util/format.ts";
import { usageError } from "./errors.ts";
import type { Usage } from "./events.ts";
import { oneLine } from "../util/text.ts";

/** Of some requests. `cost_usd` is what was charged. */
export interface Tally extends Usage {
  requests: number;
  /** What requests on a subscription would have cost at API prices. */
  estimated_usd: number;
  /** From a request's start to its reply's end. */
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

/** The event log, summed up. */
export interface Activity {
  /** The day of the first event that was counted. */
  from?: string;
  tools: Named<{ calls: number; failed: number; latency?: Latency }>[];
  /** The security gate's decisions, by outcome. */
  gate: Counts;
  /** The calls that it blocked or held to a quota, by the rule that did. */
  refusals: Counts;
  retries: Counts;
  compactions: Counts;
  tokens_compacted: number;
  /** Why turns ended. */
  endings: Counts;
  checks: Counts;
  tasks: Counts;
  hooks: Counts;
  /** Look-ups in memory and the code index, by whether they found anything. */
  recall: Counts;
}

export type Step = "day" | "week" | "month" | "year";

/** Days are local, and written as in 2027-01-31. */
export interface UsageReport {
  /** The period that was asked for. With none, it starts at the first line. */
  days?: number;
  from: string;
  to: string;
  total: Tally;
  /** The dearest first, then the busiest. */
  models: Named<Tally & { billing?: string }>[];
  modes: Named<Tally>[];
  efforts: Named<Tally>[];
  /** Only the days with any use, oldest first. */
  by_day: Named<Tally>[];
  /** The whole period without gaps, in steps that are few enough to draw. Each is named by its first day. */
  timeline: { step: Step; points: Named<Tally>[] };
  activity: Activity;
  /** Damaged lines in the files that were read. */
  skipped_lines: number;
}

const MAX_DAYS = 3650;

/** A period as the user writes it: `7`, `7d`, `7 days` or `today`. Nothing, or `all`, is all time. */
export function parseDays(text = ""): number | undefined {
  const word = text.trim().toLowerCase();
  if (!word || word === "all") return undefined;
  const days = word === "today" ? 1 : Number(/^(\d+) *(?:d|days?)?$/.exec(word)?.[1]);
  if (days >= 1 && days <= MAX_DAYS) return days;
  throw usageError(`"${oneLine(text, 40)}" is no period. Give a number of days from 1 to ${MAX_DAYS}, or "all".`);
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

/** The event log's counts that are not empty, under their headings. */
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
