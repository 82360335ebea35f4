// A bounded search for what a name means, for reading. A rename cannot be partial, and has its own.
import type { ProjectFiles } from "../files/project_files.ts";
import { wordPattern } from "./names.ts";
import { familyOf, parseHolders, type SourceFile } from "./survey.ts";
import type { Query } from "./symbol.ts";

/** So many files with the name are ranked for each one that is parsed. */
const RANKED_PER_PARSED = 20;
const KEYWORDS = "def|class|func|fn|function|struct|enum|trait|interface|type|module";

/** Parses at most `most` of the source files that have the name, those most likely to define it first. */
export async function sourcesWith(
  files: ProjectFiles,
  { name, qualifiers }: Query,
  most: number,
  signal: AbortSignal,
): Promise<{ sources: SourceFile[]; isComplete: boolean }> {
  const word = wordPattern(name);
  const afterKeyword = new RegExp(`\\b(?:${KEYWORDS}) (?:\\([^)\\n]*\\) )?${word}`);
  const startsStatement = new RegExp(`^[^\\n=(.]{0,80}${word} ?[(=:<]`, "m");
  const owner = qualifiers.at(-1);
  const rank = (path: string, text: string): number =>
    4 * Number(!!owner && (path.includes(owner) || text.includes(owner))) +
    (afterKeyword.test(text) ? 2 : Number(startsStatement.test(text)));
  const { holders, isComplete } = await files.containing(
    word,
    signal,
    RANKED_PER_PARSED * most,
    (path, text) => familyOf(path, text) && rank(path, text),
  );
  const chosen = new Set(holders.toSorted((a, b) => b.rank - a.rank).slice(0, most));
  const { sources, unread } = await parseHolders(files, holders.filter((one) => chosen.has(one)), name, signal);
  return { sources, isComplete: isComplete && holders.length <= most && !unread.length };
}
