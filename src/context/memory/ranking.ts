import type { Settings } from "../../config/schema.ts";
import type { Memory } from "../../store/memories.ts";
import { fold, keywordsIn, stemOf, wordsIn } from "../terms.ts";

export type SemanticSettings = NonNullable<NonNullable<Settings["memory"]>["semantic"]>;

const DAY_MS = 86_400_000;

/** The best first, by a weighted sum of similarity, importance and recency. */
export function rankMemories(
  memories: readonly Memory[],
  similarityOf: (memory: Memory) => number,
  { rankingWeights, recencyHalflifeDays = 30 }: SemanticSettings,
  now: number,
): { memory: Memory; score: number }[] {
  const { similarity = 0.6, importance = 0.3, recency = 0.1 } = rankingWeights ?? {};
  return memories.map((memory) => {
    const days = Math.max(0, now - memory.created_at) / DAY_MS;
    const freshness = recencyHalflifeDays ? 0.5 ** (days / recencyHalflifeDays) : 0;
    return { memory, score: similarity * similarityOf(memory) + importance * memory.importance + recency * freshness };
  }).sort((a, b) => b.score - a.score);
}

/** From 0 to 1: how many of the query's words a memory has. It stands in for a missing vector. */
export function wordOverlap(query: string): (memory: Memory) => number {
  const wanted = new Set(keywordsIn(fold(query)).map(stemOf));
  const literal = fold(query.trim());
  return ({ content, category }) =>
    fold(content).includes(literal)
      ? 1
      : wanted.intersection(new Set(wordsIn(fold(`${category} ${content}`)).map(stemOf))).size / (wanted.size || 1);
}
