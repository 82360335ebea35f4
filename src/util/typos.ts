import { distance } from "fastest-levenshtein";

/** At most one letter is missing, extra, wrong or misplaced. */
export function isTypoOf(word: string, target: string): boolean {
  const sorted = (letters: string): string => [...letters].sort().join("");
  return distance(word, target) <= (sorted(word) === sorted(target) ? 2 : 1);
}
