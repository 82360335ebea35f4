import { BYTES_PER_TOKEN, sizeOf } from "../tools/output.ts";

/** Each kind is capped at a share of the window and at a fixed size, because every token slows a local model. */
const LIMITS = {
  notes: { share: 1 / 6, bytes: 32_000 },
  memories: { share: 1 / 8, bytes: 16_000 },
  code: { share: 1 / 5, bytes: 20_000 },
  /** The prompt prefix and the prompt with all its attachments. The rest is left for the turn. */
  all: { share: 0.7, bytes: Infinity },
};

/** Returns a budget in the units of `sizeOf`. */
export function budgetFor(kind: keyof typeof LIMITS, window: number): number {
  return Math.floor(Math.min(window * LIMITS[kind].share * BYTES_PER_TOKEN, LIMITS[kind].bytes));
}

/** Grants small requests in full, and divides the rest evenly among the large ones. */
export function allocateBudget(wants: readonly number[], budget: number): number[] {
  const ascending = wants.toSorted((a, b) => a - b);
  let left = Math.max(0, budget);
  for (const [index, want] of ascending.entries()) {
    const even = Math.floor(left / (ascending.length - index));
    if (want > even) return wants.map((each) => Math.min(each, even));
    left -= want;
  }
  return [...wants];
}

/** Returns the longest prefix that fits, in whole lines unless that would waste half of the limit. */
export function truncateToFit(text: string, limit: number): string {
  let start = text.slice(0, Math.max(0, limit));
  while (start && sizeOf(start) > limit) start = start.slice(0, Math.floor(start.length * 0.97));
  return start === text ? text : dropPartialLine(start);
}

/** Drops the partial last line of truncated text, or only a split character if that line is over half of it. */
export function dropPartialLine(start: string): string {
  const end = start.lastIndexOf("\n");
  return end > start.length / 2 ? start.slice(0, end) : start.replace(/[\ud800-\udbff]$/, "");
}
