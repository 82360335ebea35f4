import { clipLine } from "../output.ts";
import { linesOf } from "./splice.ts";

const MAX_LINES = 14;
const MAX_LINE_LENGTH = 120;
const WORD = /[\p{L}\p{N}_]+/gu;

/** These are flat arrays because a set for each line of a large file takes hundreds of megabytes. */
interface SharedWords {
  /** The sought words of each line in turn, by their index. */
  words: number[];
  /** The offset in `words` of each line's words, followed by the total length. */
  starts: number[];
  /** For each sought word, the number of lines that have it. */
  spread: number[];
}

/** Returns the lines most similar to `old`, numbered as `read` shows them, or undefined if none is similar. */
export function nearestLines(text: string, old: string): string | undefined {
  const sought = [...new Set(old.toLowerCase().match(WORD))];
  const span = Math.min(linesOf(old.trim()).length, MAX_LINES - 2);
  const first = bestStart(sharedWords(eachLine(text), sought), span);
  if (first === undefined) return undefined;
  const from = Math.max(0, first - 1);
  return eachLine(text.trimEnd()).take(first + span + 1).drop(from).toArray()
    .map((line, index) => `${from + index + 1}\t${clipLine(line, MAX_LINE_LENGTH)}`)
    .join("\n");
}

function* eachLine(text: string): Generator<string> {
  for (let start = 0, end; start < text.length; start = end) {
    end = text.indexOf("\n", start) + 1 || text.length + 1;
    yield text.slice(start, text[end - 2] === "\r" ? end - 2 : end - 1);
  }
}

function sharedWords(lines: Iterable<string>, sought: string[]): SharedWords {
  // Hashing every word of a large file takes longer than all the rest.
  const shapeOf = (word: string): number => word.length * 0x10000 + word.charCodeAt(0);
  const indexes = Map.groupBy(sought.keys(), (index) => shapeOf(sought[index] ?? ""));
  const shared: SharedWords = { words: [], starts: [0], spread: sought.map(() => 0) };
  const lastLines = sought.map(() => -1);
  for (const line of lines) {
    const at = shared.starts.length;
    for (const word of line.toLowerCase().match(WORD) ?? []) {
      const index = indexes.get(shapeOf(word))?.find((one) => sought[one] === word);
      if (index === undefined || lastLines[index] === at) continue;
      lastLines[index] = at;
      shared.words.push(index);
      shared.spread[index] = (shared.spread[index] ?? 0) + 1;
    }
    shared.starts.push(shared.words.length);
  }
  return shared;
}

/** Returns the first of the `span` lines that share the most words. Common words count for less. */
function bestStart({ words, starts, spread }: SharedWords, span: number): number | undefined {
  const countedFor = spread.map(() => -1);
  let best: { first?: number; score: number } = { score: 0 };
  starts.forEach((start, first) => {
    if (start === starts[first + 1]) return;
    let score = 0;
    for (let at = start, end = starts[first + span] ?? words.length; at < end; at++) {
      const word = words[at] ?? 0;
      if (countedFor[word] !== first) score += 1 / (spread[word] ?? 1);
      countedFor[word] = first;
    }
    if (score > best.score) best = { first, score };
  });
  return best.first;
}
