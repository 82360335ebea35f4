import type { Step } from "../../protocol/usage_report.ts";

export const DAY_MS = 86_400_000;
const MAX_STEPS = 92;

/** Returns the local date as days since 1970-01-01, which is unaffected by daylight saving changes. */
export function dayOf(at: number): number {
  const date = new Date(at);
  return Date.UTC(date.getFullYear(), date.getMonth(), date.getDate()) / DAY_MS;
}

/** Returns a time that precedes the start of the day in every time zone. */
export function justBefore(day: number): number {
  return (day - 1) * DAY_MS;
}

export function dayName(day: number): string {
  return new Date(day * DAY_MS).toISOString().slice(0, 10);
}

export function stepFor(days: number): Step {
  return days <= MAX_STEPS ? "day" : days <= MAX_STEPS * 7 ? "week" : days <= MAX_STEPS * 30 ? "month" : "year";
}

/** Returns the first day of the week, month or year that contains `day`. Weeks start on Monday. */
export function startOf(step: Step, day: number): number {
  const date = new Date(day * DAY_MS);
  if (step === "day") return day;
  if (step === "week") return day - (date.getUTCDay() + 6) % 7;
  return Date.UTC(date.getUTCFullYear(), step === "month" ? date.getUTCMonth() : 0) / DAY_MS;
}
