import type { GitStatus } from "../../platform/git.ts";
import { Bm25Weights, type CorpusStats, TermMatcher } from "./bm25.ts";
import type { Clues } from "./clues.ts";
import { priorOf } from "./file_prior.ts";
import { PathFinder } from "./path_finder.ts";
import { type Candidate, shortlist } from "./rank_files.ts";
import { scan, type ScanLimits } from "./scan.ts";
import type { Query } from "./types.ts";

/** The project's files, with paths relative to its root. */
export interface FileTree {
  /** The working directory. */
  folder: string;
  /** Returns the paths nearest to the working directory first. */
  paths(): Promise<string[]>;
  /** Returns undefined for a file that is never selected automatically. */
  read(path: string): string | undefined;
}

/** The result of searching files by their words, before any of them is parsed. */
export interface FileSearch {
  clues: Clues;
  matcher: TermMatcher;
  weights: Bm25Weights;
  candidates: Candidate[];
  finder: PathFinder;
  index: IndexMatches | undefined;
}

const MAX_FROM_INDEX = 40;

/** Finds the likeliest files from the index, and by scanning the files that it does not cover. */
export async function searchFiles(
  tree: FileTree,
  clues: Clues,
  index: IndexMatches | undefined,
  limits: ScanLimits,
): Promise<FileSearch> {
  const { folder, read } = tree;
  const matcher = new TermMatcher(clues);
  const unindexed = readingOrder(index?.changed ?? await tree.paths(), matcher);
  // The index's best files are scanned too, so that all files are scored the same way on their current content.
  const likely = [...index?.files ?? []].sort(([, a], [, b]) => b - a).slice(0, MAX_FROM_INDEX).map(([path]) => path);
  const scanned = await scan([...new Set([...likely, ...unindexed])], read, clues, matcher, limits);
  const weights = new Bm25Weights(clues, index?.changed ? withScanned(index.stats, scanned.stats) : scanned.stats);
  const namesPlaces = clues.paths.length + clues.dotted.length + clues.frames.length > 0;
  const finder = new PathFinder(namesPlaces ? await tree.paths() : [], folder);
  const indexed = index?.meaning ? index.files : undefined;
  const candidates = shortlist({ clues, matcher, weights, scanned: scanned.files, indexed, finder, folder });
  return { clues, matcher, weights, candidates, finder, index };
}

/** Puts the likeliest files first, because a time or size limit may end the scan early. */
function readingOrder(paths: readonly string[], matcher: TermMatcher): string[] {
  const groups = Map.groupBy(paths, (path) => priorOf(path) + (matcher.match(path).terms.length ? 0.05 : 0));
  return [...groups].sort(([a], [b]) => b - a).flatMap(([, group]) => group);
}

/** Adds the scan's counts, because the index lacks phrases and any words added after it was built. */
function withScanned({ total, frequencies }: CorpusStats, scanned: CorpusStats): CorpusStats {
  const indexed = frequencies.entries().filter(([, count]) => count);
  return { total, frequencies: new Map([...scanned.frequencies, ...indexed]) };
}

/** The code index's results for a request, with paths relative to the project root. */
export interface IndexMatches {
  stats: CorpusStats;
  /** How well each file's best chunk matches, up to 1. */
  files: Map<string, number>;
  /** The files that may have changed after indexing. This is undefined if any file may have, or some are missing. */
  changed: string[] | undefined;
  /** This is undefined without embeddings. */
  meaning?: {
    /** The similarity of the nearest chunk, where 0 is average and 1 is identical. */
    nearest: number;
    /** Returns a chunk's similarity relative to the nearest one, or undefined if it was not compared. */
    of(path: string, lines: readonly string[]): number | undefined;
  };
}

/** Returns undefined if the project has no usable index. */
export type QueryIndex = (query: Query, clues: Clues, status?: GitStatus) => Promise<IndexMatches | undefined>;
