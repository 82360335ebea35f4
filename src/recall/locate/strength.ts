import { SPELLING } from "./clues.ts";
import { blocksOf } from "./scan.ts";
import type { Survey } from "./survey.ts";
import { commentLines, termsIn, wholeTerm } from "./words.ts";
import { t } from "./tune.ts";

const LOOKED_AT = 8;

/**
 * Whether a request is plainly about this project's code: it names a file or an identifier that is there, or some
 * stretch of code has most of its words, and chance would seldom bring those together. It needs no parser.
 */
export function isStrong(
  { candidates, clues, matcher, weights, index }: Survey,
  read: (path: string) => string | undefined,
): boolean {
  const { total, holding } = weights.spread;
  if (candidates.some(({ isNamed, frames, path }) => (isNamed || frames.length) && read(path) !== undefined)) {
    return true;
  }
  if ([...clues.names].some(([name, weight]) => weight >= SPELLING.code && holding.get(wholeTerm(name)))) return true;
  const asked = new Set(termsIn(clues.sequence.join(" ")));
  // Meaning decides only where the request has words that the project lacks.
  if ((index?.meaning?.nearest ?? 0) >= t("near", 0.5) && [...asked].some((term) => !holding.get(term))) return true;
  return candidates.slice(0, LOOKED_AT).some(({ path }) => {
    const text = read(path) ?? "";
    const lines = text.split("\n");
    const isComment = commentLines(lines);
    const inCode = new Set(matcher.match(lines.filter((_, index) => !isComment[index]).join("\n")).terms);
    return blocksOf(text).some((block) => {
      const found = asked.intersection(new Set(matcher.match(block).terms));
      const byChance = found.values().reduce((count, term) => count * (holding.get(term) ?? 1) / total, total);
      return !found.isDisjointFrom(inCode) && Math.min(byChance, candidates.length) <= t("chance", 5) &&
        found.size / asked.size >= t("cover", 0.5);
    });
  });
}
