import { SPELLING } from "./clues.ts";
import { blocksOf, seemsToDefine } from "./scan.ts";
import { STANDING, standingOf } from "./standing.ts";
import type { Survey } from "./survey.ts";
import { commentLines, termsIn, wholeTerm } from "./words.ts";

const LOOKED_AT = 8;
/** Words tell nothing if chance alone would bring them together in more places than this. */
const MAX_BY_CHANCE = 5;
/** Any few words occur near each other somewhere, so a request with no more must match closely. */
const FEW_TERMS = 3;
/** Shared words alone bring a text nearer, so the bar is lower for a request that shares none. */
const MIN_NEARNESS = { withWords: 0.5, alone: 0.25 };
/** A request of only so many words, such as a greeting, must always clear the higher bar. */
const FEW_LACKING = 1;

/**
 * Whether a request is plainly about this project's code: it names a file or an identifier that is there, or some
 * stretch of code has its words, and chance would seldom bring those together. It needs no parser.
 */
export function isStrong(survey: Survey, read: (path: string) => string | undefined): boolean {
  const { candidates, clues, weights: { spread: { holding } }, index } = survey;
  if (candidates.some(({ isNamed, frames, path }) => (isNamed || frames.length) && read(path) !== undefined)) {
    return true;
  }
  if ([...clues.names].some(([name, weight]) => weight >= SPELLING.code && holding.get(wholeTerm(name)))) return true;
  // As in "the Cart class", with at most one namesake.
  if (candidates.some(({ lead, standing }) => lead >= SPELLING.capital / 2 && standing > STANDING.settings)) {
    return true;
  }
  const asked = new Set(termsIn(clues.sequence.join(" ")));
  // Meaning decides only where the request has words that the project lacks.
  const lacking = [...asked].filter((term) => !holding.get(term)).length;
  const least = lacking > FEW_LACKING && lacking === asked.size ? MIN_NEARNESS.alone : MIN_NEARNESS.withWords;
  if (lacking && (index?.meaning?.nearest ?? 0) >= least) return true;
  return candidates.slice(0, LOOKED_AT).some(({ path }) => hasWords(path, read(path) ?? "", asked, survey));
}

function hasWords(path: string, text: string, asked: Set<string>, { matcher, weights, candidates }: Survey): boolean {
  const { total, holding } = weights.spread;
  const foundIn = (some: string): Set<string> => asked.intersection(new Set(matcher.match(some).terms));
  const isTelling = (found: Set<string>): boolean => {
    const byChance = found.values().reduce((count, term) => count * (holding.get(term) ?? 1) / total, total);
    return Math.min(byChance, candidates.length) <= MAX_BY_CHANCE;
  };
  const blocks = blocksOf(text).map((block) => ({ block, found: foundIn(`${path}\n${block}`) }));
  return blocks.filter(({ found }) => isTelling(found)).some(({ block, found: { size } }) => {
    const lines = block.split("\n");
    const isComment = commentLines(lines);
    const code = lines.filter((_, at) => !isComment[at]);
    if (asked.size > FEW_TERMS) {
      // The more words match, the more may be missing. Comments are prose, which has any few words.
      const isSolid = size > FEW_TERMS || foundIn([path, ...code].join("\n")).size === FEW_TERMS;
      return isSolid && size ** 2 >= 1.5 * asked.size;
    }
    if (size < asked.size || standingOf(path) !== STANDING.source) return false;
    if (size > 1) return code.some((line) => foundIn(line).size > 1);
    // One word must be a name, and not a keyword or a string.
    const calls = code.flatMap((line) => line.match(/\b\w+\(/g) ?? []);
    return foundIn([path, ...seemsToDefine(code.join("\n")), ...calls].join(" ")).size > 0;
  });
}
