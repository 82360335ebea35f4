import { type Clues, SPELLING } from "./clues.ts";
import type { Matcher, Weights } from "./matcher.ts";
import { blocksOf } from "./scan.ts";
import type { Candidate } from "./shortlist.ts";
import { commentLines, termsIn, wholeTerm } from "./words.ts";
import { t } from "./tune.ts";

const LOOKED_AT = 8;

/**
 * Whether a request is plainly about this project's code: it names a file or an identifier that is there, or some
 * stretch of code has most of its words, and chance would seldom bring those together. It needs no parser.
 */
export function isStrong(
  candidates: readonly Candidate[],
  textOf: (path: string) => string | undefined,
  clues: Clues,
  matcher: Matcher,
  weights: Weights,
): boolean {
  const { total, holding } = weights.spread;
  if (candidates.some(({ isNamed, frames, path }) => (isNamed || frames.length) && textOf(path) !== undefined)) {
    return true;
  }
  if ([...clues.names].some(([name, weight]) => weight >= SPELLING.code && holding.get(wholeTerm(name)))) return true;
  const asked = new Set(termsIn(clues.sequence.join(" ")));
  return candidates.slice(0, LOOKED_AT).some(({ path }) => {
    const lines = (textOf(path) ?? "").split("\n");
    const isComment = commentLines(lines);
    const inCode = new Set(matcher.match(lines.filter((_, index) => !isComment[index]).join("\n")).terms);
    return blocksOf(lines.join("\n")).some((block) => {
      const found = asked.intersection(new Set(matcher.match(block).terms));
      const byChance = found.values().reduce((count, term) => count * (holding.get(term) ?? 1) / total, total);
      const share = found.size / asked.size;
      return !found.isDisjointFrom(inCode) && byChance <= t("chance", 5) && share >= t("cover", 0.5);
    });
  });
}
