import { termsIn, wholeTerm } from "../tokenizer.ts";
import { SPELLING } from "./clues.ts";
import { PRIOR, priorOf } from "./file_prior.ts";
import type { FileSearch } from "./file_search.ts";
import { blocksOf, guessDefinedNames } from "./scan.ts";
import { commentLines } from "./units.ts";

const MAX_FILES = 8;
/** Words are no evidence if they would occur together by chance in more blocks than this. */
const MAX_BY_CHANCE = 5;
/** Any few words occur together somewhere, so a request with at most this many must match closely. */
const FEW_TERMS = 3;
/** Shared words inflate similarity, so the threshold is lower for a request that shares none. */
const MIN_SIMILARITY = { withWords: 0.5, alone: 0.25 };
/** A request with at most this many unknown words, such as a greeting, must always clear the higher threshold. */
const FEW_MISSING = 1;

/**
 * Returns whether a request is clearly about this project's code: it names an existing file or identifier, or some
 * block of code has a combination of its words that is unlikely by chance. No parser is needed.
 */
export function isStrong(search: FileSearch, read: (path: string) => string | undefined): boolean {
  const { candidates, clues, weights: { stats: { frequencies } }, index } = search;
  if (candidates.some(({ isNamed, frames, path }) => (isNamed || frames.length) && read(path) !== undefined)) {
    return true;
  }
  if ([...clues.names].some(([name, weight]) => weight >= SPELLING.code && frequencies.get(wholeTerm(name)))) {
    return true;
  }
  // The request names a definition, as in "the Cart class", and at most two files define that name.
  if (
    candidates.some(({ definesName, prior }) => definesName >= SPELLING.capital / 2 && prior > PRIOR.settings)
  ) {
    return true;
  }
  const asked = new Set(termsIn(clues.sequence.join(" ")));
  // Embeddings decide only if the request has words that the project lacks.
  const lacking = [...asked].filter((term) => !frequencies.get(term)).length;
  const least = lacking > FEW_MISSING && lacking === asked.size ? MIN_SIMILARITY.alone : MIN_SIMILARITY.withWords;
  if (lacking && (index?.meaning?.nearest ?? 0) >= least) return true;
  return candidates.slice(0, MAX_FILES).some(({ path }) => hasWords(path, read(path) ?? "", asked, search));
}

function hasWords(
  path: string,
  text: string,
  asked: Set<string>,
  { matcher, weights, candidates }: FileSearch,
): boolean {
  const { total, frequencies } = weights.stats;
  const foundIn = (some: string): Set<string> => asked.intersection(new Set(matcher.match(some).terms));
  const isDistinctive = (found: Set<string>): boolean => {
    const byChance = found.values().reduce((count, term) => count * (frequencies.get(term) ?? 1) / total, total);
    return Math.min(byChance, candidates.length) <= MAX_BY_CHANCE;
  };
  const blocks = blocksOf(text).map((block) => ({ block, found: foundIn(`${path}\n${block}`) }));
  return blocks.filter(({ found }) => isDistinctive(found)).some(({ block, found: { size } }) => {
    const lines = block.split("\n");
    const isComment = commentLines(lines);
    const code = lines.filter((_, at) => !isComment[at]);
    if (asked.size > FEW_TERMS) {
      // The more words match, the more may be missing. Comments are prose, where any few words can match.
      const isSolid = size > FEW_TERMS || foundIn([path, ...code].join("\n")).size === FEW_TERMS;
      return isSolid && size ** 2 >= 1.5 * asked.size;
    }
    if (size < asked.size || priorOf(path) !== PRIOR.source) return false;
    if (size > 1) return code.some((line) => foundIn(line).size > 1);
    // A single word must match an identifier, not a keyword or a string.
    const calls = code.flatMap((line) => line.match(/\b\w+\(/g) ?? []);
    return foundIn([path, ...guessDefinedNames(code.join("\n")), ...calls].join(" ")).size > 0;
  });
}
