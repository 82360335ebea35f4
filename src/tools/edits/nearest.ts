import { linesOf } from "./splice.ts";

const MOST_LINES = 14;
const LONGEST_LINE = 120;

/** The lines of the text that are most like `old`, numbered as `read` shows them. Undefined when none is alike. */
export function nearestLines(text: string, old: string): string | undefined {
  const lines = linesOf(text.trimEnd());
  const sought = wordsOf(old);
  const shared = lines.map((line) => [...wordsOf(line)].filter((word) => sought.has(word)));
  const spread = new Map<string, number>();
  for (const word of shared.flat()) spread.set(word, (spread.get(word) ?? 0) + 1);

  const span = Math.min(linesOf(old.trim()).length, MOST_LINES - 2);
  let best = { first: 0, score: 0 };
  shared.forEach((words, first) => {
    if (!words.length) return;
    // A word that is all over the file says little about the place.
    const score = [...new Set(shared.slice(first, first + span).flat())].reduce(
      (sum, word) => sum + 1 / (spread.get(word) ?? 1),
      0,
    );
    if (score > best.score) best = { first, score };
  });
  if (!best.score) return undefined;
  const from = Math.max(0, best.first - 1);
  return lines.slice(from, best.first + span + 1)
    .map((line, index) =>
      `${from + index + 1}\t${line.length > LONGEST_LINE ? `${line.slice(0, LONGEST_LINE).toWellFormed()}…` : line}`
    )
    .join("\n");
}

function wordsOf(text: string): Set<string> {
  return new Set(text.toLowerCase().match(/[\p{L}\p{N}_]+/gu));
}
