import type { Candidate } from "./shortlist.ts";

export const RECENT_COMMITS = 100;
const WEIGHT = 0.2;
/** A commit this far back counts half. */
const HALF_LIFE = 5;

/** Favors the files that are being worked on. `changes` has the paths of each change, the uncommitted one first. */
export function favorRecent(candidates: readonly Candidate[], changes: readonly string[][]): Candidate[] {
  const recency = new Map<string, number>();
  changes.forEach((paths, age) => {
    // A change to many files says little about each.
    const share = Math.min(1, 4 / paths.length) / (1 + age / HALF_LIFE);
    for (const path of paths) recency.set(path, Math.min(1, (recency.get(path) ?? 0) + share));
  });
  return candidates.map((file) => {
    const recent = recency.get(file.path) ?? 0;
    const reason = changes[0]?.includes(file.path) ? "uncommitted changes" : "changed recently";
    const reasons = recent < 0.5 ? file.reasons : [...file.reasons, reason];
    return { ...file, score: file.score + WEIGHT * recent, reasons };
  });
}
