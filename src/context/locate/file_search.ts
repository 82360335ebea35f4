import { Bm25Weights, type CorpusStats, TermMatcher } from "./bm25.ts";
import type { Clues } from "./clues.ts";
import { PathFinder } from "./path_finder.ts";
import { scan, type ScanLimits } from "./scan.ts";
import { type Candidate, shortlist } from "./rank_files.ts";
import { priorOf } from "./file_prior.ts";
import type { GitStatus } from "../../platform/git.ts";
import type { Query } from "./types.ts";

/** The project's files. Their paths start from its root. */
export interface FileTree {
  /** The working directory. */
  folder: string;
  /** Those nearest to the working directory first. */
  paths(): Promise<string[]>;
  /** Undefined for a file that is never picked. */
  read(path: string): string | undefined;
}

/** What is known before any file is parsed. */
export interface FileSearch {
  clues: Clues;
  matcher: TermMatcher;
  weights: Bm25Weights;
  candidates: Candidate[];
  finder: PathFinder;
  index: IndexMatches | undefined;
}

const MAX_FROM_INDEX = 40;

/** Finds the likeliest files: by the index, and by reading those that it does not cover. */
export async function searchFiles(
  tree: FileTree,
  clues: Clues,
  index: IndexMatches | undefined,
  limits: ScanLimits,
): Promise<FileSearch> {
  const { folder, read } = tree;
  const matcher = new TermMatcher(clues);
  const unindexed = readingOrder(index?.changed ?? await tree.paths(), matcher);
  // The index's best files are read too, so that all are scored alike, by what they hold now.
  const likely = [...index?.files ?? []].sort(([, a], [, b]) => b - a).slice(0, MAX_FROM_INDEX).map(([path]) => path);
  const scanned = await scan([...new Set([...likely, ...unindexed])], read, clues, matcher, limits);
  const weights = new Bm25Weights(clues, index?.changed ? withScanned(index.stats, scanned.stats) : scanned.stats);
  const namesPlaces = clues.paths.length + clues.dotted.length + clues.frames.length > 0;
  const finder = new PathFinder(namesPlaces ? await tree.paths() : [], folder);
  const indexed = index?.meaning ? index.files : undefined;
  const candidates = shortlist({ clues, weights, scanned: scanned.files, indexed, finder, folder });
  return { clues, matcher, weights, candidates, finder, index };
}

/** Where a limit ends the reading, it should leave out the least likely. */
function readingOrder(paths: readonly string[], matcher: TermMatcher): string[] {
  const groups = Map.groupBy(paths, (path) => priorOf(path) + (matcher.match(path).terms.length ? 0.05 : 0));
  return [...groups].sort(([a], [b]) => b - a).flatMap(([, group]) => group);
}

/** The index knows nothing of phrases, or of words that are new since it was built. */
function withScanned({ total, frequencies }: CorpusStats, scanned: CorpusStats): CorpusStats {
  return {
    total,
    frequencies: new Map([...scanned.frequencies, ...frequencies.entries().filter(([, count]) => count)]),
  };
}

/** What the code index knows about a request. Its paths start from the project's root. */
export interface IndexMatches {
  stats: CorpusStats;
  /** How well each file's best chunk matches, up to 1. */
  files: Map<string, number>;
  /** The files that may differ from what it holds. Undefined where any may, or it lacks some. */
  changed: string[] | undefined;
  /** Undefined without embeddings. */
  meaning?: {
    /** Of the nearest chunk: 0 is as near as an average one, and 1 is the same. */
    nearest: number;
    /** Up to 1, which the nearest has. Undefined for lines that were not compared. */
    of(path: string, lines: readonly string[]): number | undefined;
  };
}

/** Gives undefined where the project has no index that can be used. */
export type QueryIndex = (
  query: Query,
  clues: Clues,
  status: GitStatus | undefined,
) => Promise<IndexMatches | undefined>;
