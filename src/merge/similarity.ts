export function collapseSpace(text: string): string {
  return text.replace(/\s+/g, " ").trim();
}

export function nonBlankLines(text: string): string[] {
  return text.split("\n").map(collapseSpace).filter(Boolean);
}

export function tokensIn(text: string): string[] {
  return text.match(/[\p{L}\p{N}_$]+/gu) ?? [];
}

/** Returns the elements of `all` that `others` does not have, or has fewer times. */
export function missingFrom(others: readonly string[], all: readonly string[]): string[] {
  const counts = new Map<string, number>();
  for (const one of others) counts.set(one, (counts.get(one) ?? 0) + 1);
  return all.filter((one) => {
    const count = counts.get(one) ?? 0;
    counts.set(one, count - 1);
    return count <= 0;
  });
}

/** Returns the Dice coefficient of two texts' trigrams, from 0 to 1, ignoring whitespace. */
export function similarity(a: string, b: string): number {
  const [first, second] = [trigrams(a), trigrams(b)];
  return 2 * (first.length - missingFrom(second, first).length) / (first.length + second.length || 1);
}

function trigrams(text: string): string[] {
  const padded = ` ${collapseSpace(text)} `;
  return Array.from({ length: padded.length - 2 }, (_, at) => padded.slice(at, at + 3));
}

/** Returns the candidates that pass a test, or all of them if none does. */
export function preferring<T>(candidates: readonly T[], test: (candidate: T) => boolean): readonly T[] {
  const passed = candidates.filter(test);
  return passed.length ? passed : candidates;
}

/** Returns the candidates that share the highest score. */
export function highest<T>(candidates: readonly T[], score: (candidate: T) => number): T[] {
  const scores = candidates.map(score);
  const best = scores.reduce((a, b) => Math.max(a, b), -Infinity);
  return candidates.filter((_, at) => scores[at] === best);
}
