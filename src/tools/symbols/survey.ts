// Finds the files that have a name, and parses only those.
import { languageOf } from "../../code/language.ts";
import { parserFor } from "../../code/parser.ts";
import { sleep } from "../../platform/time.ts";
import { isMachineMade } from "../files/machine_made.ts";
import type { Holder, ProjectFiles } from "../files/project_files.ts";
import { FAMILIES, type Family } from "./families.ts";
import { wordPattern } from "./names.ts";
import { type Reading, readOccurrences } from "./occurrences.ts";

export interface SourceFile extends Reading {
  path: string;
  real: string;
  text: string;
  family: Family;
}

export function familyOf(path: string, text?: string): Family | undefined {
  const language = isMachineMade(path) ? undefined : languageOf(path, text);
  return language && FAMILIES[language];
}

/** `unread` are the source files that are too large or too slow to parse. */
export async function parseHolders(
  files: ProjectFiles,
  holders: readonly Holder[],
  name: string,
  signal: AbortSignal,
): Promise<{ sources: SourceFile[]; unread: Holder[] }> {
  const sources: SourceFile[] = [];
  const unread: Holder[] = [];
  for (const [index, holder] of holders.entries()) {
    const { path, real } = holder;
    const text = files.text(path);
    const family = familyOf(path, text);
    if (!family) continue;
    const parser = await parserFor(path, text);
    const reading = text !== undefined && parser && readOccurrences(parser, family, text, name);
    if (reading) sources.push({ path, real, text, family, ...reading });
    else unread.push(holder);
    if (index % 10 === 9) await sleep(0, signal);
  }
  return { sources, unread };
}

/** For a look-up that may be partial: of the files with a name, at most `most`, the likeliest to define it first. */
export async function parseLikeliest(
  files: ProjectFiles,
  query: { name: string; qualifiers: string[] },
  most: number,
  signal: AbortSignal,
): Promise<{ sources: SourceFile[]; isComplete: boolean }> {
  const word = wordPattern(query.name);
  const signs = [
    new RegExp(`\\b(?:def|class|func|fn|function|struct|enum|trait|interface|type|module)\\b[^\\n=]{0,60}${word}`),
    new RegExp(`^[^\\n=(.]{0,80}${word} ?[(=:<]`, "m"),
  ];
  const owner = query.qualifiers.at(-1);
  const rank = (path: string, text: string): number =>
    (owner && (path.includes(owner) || text.includes(owner)) ? 4 : 0) +
    (signs[0]?.test(text) ? 2 : signs[1]?.test(text) ? 1 : 0);
  const found = await files.containing(
    word,
    signal,
    20 * most,
    (path, text) => familyOf(path, text) && rank(path, text),
  );
  const chosen = found.holders.toSorted((a, b) => b.rank - a.rank).slice(0, most);
  const { sources, unread } = await parseHolders(
    files,
    found.holders.filter((one) => chosen.includes(one)),
    query.name,
    signal,
  );
  return { sources, isComplete: found.isComplete && found.holders.length <= most && !unread.length };
}
