import type { Chunk, CodeTables } from "../../store/code_tables.ts";
import type { QueryVector } from "../embedder.ts";
import { identifiersIn, keywordsIn, wordsIn } from "../terms.ts";
import { nearness } from "./vectors.ts";

export interface Hit extends Chunk {
  score: number;
}

export interface Query {
  /** Left out, the search goes by meaning alone. */
  words?: Terms;
  vector?: QueryVector;
  text: string;
}

/** Each term of a question that is in the index, with how telling it is. */
export type Terms = Map<string, { rarity: number; isIdentifier: boolean }>;

/** What counts towards a chunk's score. They were fitted on questions about three code bases. */
const WEIGHT = { words: 0.45, meaning: 0.55, bestOfFile: 0.3, remarks: -0.35 };
const STANDING = { tests: 0.68, prose: 0.72, declarations: 0.82 };
const CANDIDATES = 100;
/** Without a word of the question, a chunk must be this much nearer to it than the average one. */
const LEAST_NEARNESS = 0.2;
/** Something is always that near, so a question that has no word in the index needs a chunk that stands out. */
const LEAST_BEST_WITHOUT_WORDS = 0.25;
const LEAST_SHARE_OF_BEST = 0.45;
const MOST_TERMS = 32;
/** Scoring takes time for every chunk that holds a term, so the commonest are left out past this many. */
const MOST_POSTINGS = 20_000;

const TESTS = /(?:^|\/)(?:tests?|specs?|__tests__|fixtures|examples?)\/|[._-](?:test|spec)\.\w+$|(?:^|\/)test_[^/]*$/i;
const PROSE = /\.(?:mdx?|rst|txt|adoc)$|(?:^|\/)(?:LICENSE|CHANGELOG)[^/]*$/i;
const DECLARATIONS = /\.d\.[cm]?ts$|\.pyi$/;

export function termsOf(tables: CodeTables, question: string): Terms {
  const { chunks } = tables.counts();
  const identifiers = identifiersIn(question);
  const keywords = keywordsIn(question).slice(0, 2 * MOST_TERMS);
  const words = wordsIn(question);
  // "the invoice total" may be written as one name in the code.
  const joined = words.slice(1, 2 * MOST_TERMS).flatMap((word, index) =>
    keywords.includes(word) && keywords.includes(words[index] ?? "") ? words[index] + word : []
  );
  const found = [...new Set([...identifiers.slice(0, MOST_TERMS), ...keywords, ...joined])]
    .map((term) => ({ term, spread: tables.spreadOf(term, MOST_POSTINGS) }))
    .filter(({ spread }) => spread).sort((a, b) => a.spread - b.spread);
  const terms: Terms = new Map();
  let postings = 0;
  for (const { term, spread } of found.slice(0, MOST_TERMS)) {
    postings += spread;
    if (terms.size && postings > MOST_POSTINGS) break;
    terms.set(term, { rarity: Math.log(1 + chunks / spread), isIdentifier: identifiers.includes(term) });
  }
  return terms;
}

/** The chunks that a question is about, the best first. Words and meaning each give a score up to 1, and they are added. */
export function search(tables: CodeTables, { words, vector, text }: Query): Hit[] {
  const terms = [...words ?? []].flatMap(([term, { isIdentifier }]) => isIdentifier ? [term, term] : [term]);
  const byWords = tables.matching(terms, CANDIDATES);
  const byMeaning = vector && vector.model === tables.get("model")
    ? nearness(tables, vector.vector, byWords.keys())
    : new Map<number, number>();
  const bestByWords = Math.max(Number.MIN_VALUE, ...byWords.values());
  const bestByMeaning = Math.max(LEAST_NEARNESS, ...byMeaning.values());
  if (words && !byWords.size && bestByMeaning < LEAST_BEST_WITHOUT_WORDS) return [];
  // A chunk that is not among the best by words is still likely to have some of them.
  const unlisted = byWords.size < CANDIDATES ? 0 : Math.min(...byWords.values()) * 0.75;
  const near = [...byMeaning].filter(([, value]) => value >= LEAST_NEARNESS).map(([id]) => id);
  const bestOfFile = new Map<string, number>();
  const hits = tables.chunks([...byWords.keys(), ...near]).map((chunk): Hit => {
    const { id, path } = chunk;
    const worded = (byWords.get(id) ?? unlisted) / bestByWords;
    // A chunk that is still to be embedded must not lose much by that.
    const meant = byMeaning.has(id) ? Math.max(0, byMeaning.get(id) ?? 0) / bestByMeaning : worded * 0.8;
    const score = WEIGHT.words * worded + WEIGHT.meaning * meant;
    bestOfFile.set(path, Math.max(score, bestOfFile.get(path) ?? 0));
    return { ...chunk, score };
  }).map((hit) => {
    const { path, score, remarks } = hit;
    const whole = score * (1 + WEIGHT.remarks * remarks) + WEIGHT.bestOfFile * (bestOfFile.get(path) ?? 0);
    return { ...hit, score: whole * standingOf(path, text) };
  }).sort((a, b) => b.score - a.score);
  return hits.filter(({ score }) => score >= (hits[0]?.score ?? 0) * LEAST_SHARE_OF_BEST);
}

/** Tests, documents and declarations repeat the code's words, and are seldom what is asked for. */
function standingOf(path: string, question: string): number {
  if (TESTS.test(path)) return /\b(?:tests?|specs?|examples?|fixtures?)\b/i.test(question) ? 1 : STANDING.tests;
  if (PROSE.test(path)) {
    return /\b(?:docs?|document\w*|readme|changelog|guide|licen[cs]e)\b/i.test(question) ? 1 : STANDING.prose;
  }
  if (DECLARATIONS.test(path)) {
    return /\b(?:typings?|typescript|declarations?)\b/i.test(question) ? 1 : STANDING.declarations;
  }
  return 1;
}
