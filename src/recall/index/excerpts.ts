import { sizeOf } from "../../tools/output.ts";
import { shareOut } from "../budget.ts";
import { stemOf, termsIn } from "../terms.ts";
import { OVERLAP_LINES } from "./chunks.ts";
import type { Terms } from "./search.ts";

/** Lines of one file, counted from one. */
export interface Span {
  path: string;
  first: number;
  last: number;
}

/** With less, an excerpt shows too little to go by. */
const LEAST_BYTES = 1100;
/** What an excerpt's heading and fence take. */
const FRAME = 60;

/** Joins the spans that overlap or touch, until there are `most`. Each takes the place of its best part. */
export function mergeNeighbours(spans: readonly Span[], most = Infinity): Span[] {
  const merged: Span[] = [];
  for (const { path, first, last } of spans) {
    if (merged.length === most) break;
    const neighbours = merged.filter((other) =>
      other.path === path && other.first <= last + 1 && first <= other.last + 1
    );
    const [best, ...others] = neighbours;
    if (!best) merged.push({ path, first, last });
    else {
      best.first = Math.min(first, ...neighbours.map((other) => other.first));
      best.last = Math.max(last, ...neighbours.map((other) => other.last));
      for (const other of others) merged.splice(merged.indexOf(other), 1);
    }
  }
  return merged;
}

/** The parts of a span that the model does not have. */
export function unseenIn(span: Span, lines: readonly string[], holds: (text: string) => boolean): Span[] {
  const seen = new Set<number>();
  const size = Math.min(OVERLAP_LINES / 2, span.last - span.first + 1);
  for (let from = span.first - 1; from + size <= span.last; from++) {
    if (!holds(lines.slice(from, from + size).join("\n"))) continue;
    for (let line = from + 1; line <= from + size; line++) seen.add(line);
  }
  const unseen = Array.from({ length: span.last - span.first + 1 }, (_, index) => span.first + index)
    .filter((line) => !seen.has(line));
  return mergeNeighbours(unseen.map((line) => ({ path: span.path, first: line, last: line })))
    .filter(({ first, last }) => /[\p{L}\p{N}]/u.test(lines.slice(first - 1, last).join("")));
}

/** As many of the spans as can have a useful size, each narrowed to its share of the budget. */
export function fitSpans(
  spans: readonly Span[],
  linesOf: (path: string) => string[],
  terms: Terms,
  budget: number,
): Span[] {
  const sizes = spans.map(({ path, first, last }) => sizeOf(linesOf(path).slice(first - 1, last).join("\n")) + 3);
  let room = budget;
  const taken = sizes.filter((size, index) => (room -= FRAME + Math.min(size, LEAST_BYTES)) >= 0 || index === 0);
  return shareOut(taken, budget - taken.length * FRAME).flatMap((share, index) => {
    const span = spans[index];
    if (!span) return [];
    return share === sizes[index] ? span : narrow(span, linesOf(span.path), terms, share) ?? [];
  });
}

/** The run of lines that fits, and has the most of the question's terms, best near its middle. */
function narrow({ path, first, last }: Span, lines: readonly string[], terms: Terms, bytes: number): Span | undefined {
  const weights = new Map([...terms].map(([term, { rarity, isIdentifier }]) => (
    isIdentifier ? [term, rarity * 3] : [stemOf(term), rarity]
  )));
  const rows = lines.slice(first - 1, last).map((line) => ({
    size: sizeOf(`${line}\n`),
    terms: [...new Set(termsIn(line).split(" ").flatMap((term) => [term, stemOf(term)]))].filter((term) =>
      weights.has(term)
    ),
  }));
  let best: (Span & { score: number }) | undefined;
  for (let start = 0; start < rows.length; start++) {
    let end = start;
    for (let room = bytes; end < rows.length && (room -= rows[end]?.size ?? 0) >= 0;) end++;
    const counts = new Map<string, number>();
    rows.slice(start, end).forEach(({ terms }, index) => {
      const centrality = 1 - Math.abs(index / (end - start) - 0.4);
      for (const term of terms) counts.set(term, (counts.get(term) ?? 0) + centrality);
    });
    const score = [...counts].reduce((sum, [term, count]) => sum + (weights.get(term) ?? 0) * count / (count + 0.5), 0);
    if (end > start && score > (best?.score ?? -1)) best = { path, first: first + start, last: first + end - 1, score };
    // Later runs would only be shorter.
    if (end === rows.length) break;
  }
  return best && { path, first: best.first, last: best.last };
}
