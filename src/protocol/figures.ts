// Figures as /stats and the pages write them: short, and the same in every locale.
import type { Activity, Counts, UsageReport } from "./usage_report.ts";

export function formatCount(count: number): string {
  return count.toLocaleString("en-US");
}

export function counted(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** To three digits, as in 12.3k. */
export function formatShort(count: number): string {
  return count.toLocaleString("en-US", { notation: "compact", maximumSignificantDigits: 3 }).replace("K", "k");
}

/** A sum under a cent gets the digits that it needs, so that it does not look free. */
export function formatCost(dollars: number): string {
  if (dollars > 0 && dollars < 0.00995) return dollars < 0.0001 ? "<$0.0001" : `$${dollars.toFixed(4)}`;
  if (dollars >= 1e6) return `$${formatShort(dollars)}`;
  return dollars.toLocaleString("en-US", {
    style: "currency",
    currency: "USD",
    maximumFractionDigits: dollars < 10_000 ? 2 : 0,
  });
}

export function formatDuration(ms: number): string {
  if (ms < 999.5) return `${Math.round(ms)} ms`;
  if (ms < 99_500) return `${(ms / 1000).toFixed(ms < 9950 ? 1 : 0)} s`;
  return ms < 5_970_000 ? `${(ms / 60_000).toFixed(1)} min` : `${(ms / 3_600_000).toFixed(1)} h`;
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
