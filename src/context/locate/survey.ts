import { Bm25Weights, type Spread, TermMatcher } from "./matcher.ts";
import type { Clues } from "./clues.ts";
import type { IndexFindings } from "./index_findings.ts";
import { PathFinder } from "./paths.ts";
import { scan, type ScanLimits } from "./scan.ts";
import { type Candidate, shortlist } from "./shortlist.ts";
import { standingOf } from "./standing.ts";

/** The project's files. Their paths start from its root. */
export interface Tree {
  /** The working directory. */
  folder: string;
  /** Those nearest to the working directory first. */
  paths(): Promise<string[]>;
  /** Undefined for a file that is never picked. */
  read(path: string): string | undefined;
}

/** What is known before any file is parsed. */
export interface Survey {
  clues: Clues;
  matcher: TermMatcher;
  weights: Bm25Weights;
  candidates: Candidate[];
  finder: PathFinder;
  index: IndexFindings | undefined;
}

const MAX_FROM_INDEX = 40;

/** Finds the likeliest files: by the index, and by reading those that it does not cover. */
export async function surveyOf(
  tree: Tree,
  clues: Clues,
  index: IndexFindings | undefined,
  limits: ScanLimits,
): Promise<Survey> {
  const { folder, read } = tree;
  const matcher = new TermMatcher(clues);
  const unindexed = readingOrder(index?.changed ?? await tree.paths(), matcher);
  // The index's best files are read too, so that all are scored alike, by what they hold now.
  const likely = [...index?.files ?? []].sort(([, a], [, b]) => b - a).slice(0, MAX_FROM_INDEX).map(([path]) => path);
  const scanned = await scan([...new Set([...likely, ...unindexed])], read, clues, matcher, limits);
  const weights = new Bm25Weights(clues, index?.changed ? withScanned(index.spread, scanned.spread) : scanned.spread);
  const namesPlaces = clues.paths.length + clues.dotted.length + clues.frames.length > 0;
  const finder = new PathFinder(namesPlaces ? await tree.paths() : [], folder);
  const indexed = index?.meaning ? index.files : undefined;
  const candidates = shortlist({ clues, weights, scanned: scanned.files, indexed, finder, folder });
  return { clues, matcher, weights, candidates, finder, index };
}

/** Where a limit ends the reading, it should leave out the least likely. */
function readingOrder(paths: readonly string[], matcher: TermMatcher): string[] {
  const groups = Map.groupBy(paths, (path) => standingOf(path) + (matcher.match(path).terms.length ? 0.05 : 0));
  return [...groups].sort(([a], [b]) => b - a).flatMap(([, group]) => group);
}

/** The index knows nothing of phrases, or of words that are new since it was built. */
function withScanned({ total, holding }: Spread, scanned: Spread): Spread {
  return { total, holding: new Map([...scanned.holding, ...holding.entries().filter(([, count]) => count)]) };
}
