import type { CodeTables } from "../../store/code_tables.ts";
import type { QueryVector } from "../embedder.ts";
import { Bm25Weights, type CorpusStats } from "../locate/bm25.ts";
import type { Clues } from "../locate/clues.ts";
import type { IndexMatches } from "../locate/file_search.ts";
import { chunkHash } from "./chunks.ts";
import { similarities } from "./vectors.ts";

const CANDIDATES = 200;
const MAX_TERMS = 32;
/** Scoring costs time for every chunk that contains a term, so the commonest terms are dropped past this total. */
const MAX_POSTINGS = 20_000;
/** Some chunk is always this similar to any query, so lower values are noise. */
const MIN_SIMILARITY = 0.2;

/** Searches the index by keywords and, given a vector, by meaning. */
export function search(
  tables: CodeTables,
  clues: Clues,
  vector: QueryVector | undefined,
  changed: string[] | undefined,
): IndexMatches {
  const frequencies = new Map(clues.terms.keys().map((term) => [term, tables.chunkFrequency(term, MAX_POSTINGS)]));
  const stats: CorpusStats = { total: tables.counts().chunks, frequencies };
  const weights = new Bm25Weights(clues, stats);
  let postings = 0;
  const terms = [...frequencies].filter(([, count]) => count).sort(([a], [b]) => weights.of(b) - weights.of(a))
    .filter(([, count], index) => (postings += count) <= MAX_POSTINGS || !index).slice(0, MAX_TERMS)
    .flatMap(([term]) => Array<string>(Math.ceil(clues.terms.get(term) ?? 1)).fill(term));
  const byWords = tables.matching(terms, CANDIDATES);
  const byMeaning = vector && vector.model === tables.get("model")
    ? similarities(tables, vector.vector, byWords.keys())
    : new Map<number, number>();
  const bestByWords = Math.max(Number.MIN_VALUE, ...byWords.values());
  const chunks = tables.chunks([...byWords.keys(), ...byMeaning.keys()]);
  const outdated = new Set(changed);
  const nearest = Math.max(0, ...chunks.map(({ id, path }) => outdated.has(path) ? 0 : byMeaning.get(id) ?? 0));
  const files = new Map<string, number>();
  const meanings = new Map<string, number>();
  for (const { id, path, hash } of chunks) {
    const words = (byWords.get(id) ?? 0) / bestByWords;
    const near = byMeaning.get(id);
    const meaning = near === undefined ? words : Math.min(1, Math.max(0, near) / Math.max(nearest, MIN_SIMILARITY));
    if (near !== undefined) meanings.set(hash, meaning);
    if (words || (near ?? 0) >= MIN_SIMILARITY) files.set(path, Math.max(files.get(path) ?? 0, (words + meaning) / 2));
  }
  const meaningOf = (path: string, lines: readonly string[]): number | undefined =>
    meanings.get(chunkHash(path, lines));
  return { stats, files, changed, meaning: meanings.size ? { nearest, of: meaningOf } : undefined };
}
