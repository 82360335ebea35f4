import type { Bm25Weights, TermMatcher } from "./bm25.ts";
import type { Clues } from "./clues.ts";
import { PRIOR, priorOf, SAGA_FILE } from "./file_prior.ts";
import { moduleOf, type PathFinder } from "./path_finder.ts";
import { type ScannedFile, scoreOf } from "./scan.ts";
import type { StackFrame } from "./stack_frames.ts";

/** A file that may be relevant, with its file-level evidence. The path is relative to the project root. */
export interface Candidate {
  path: string;
  /** The score ranges from 0 to about 1. */
  score: number;
  /** The confidence that the file defines a name from the request. */
  definesName: number;
  /** The multiplier for the scores of its regions. */
  prior: number;
  /** Whether the request contains its path. */
  isNamed: boolean;
  /** The stack frames that point into the file. The innermost frame has depth 0. */
  frames: (StackFrame & { depth: number })[];
  reasons: string[];
}

export interface FileEvidence {
  clues: Clues;
  matcher: TermMatcher;
  weights: Bm25Weights;
  scanned: ScannedFile[];
  /** The score, up to 1, of each file's best chunk in the index. */
  indexed: Map<string, number> | undefined;
  finder: PathFinder;
  /** The working directory. */
  folder: string;
}

/** The maximum contribution of each signal. Keywords and embeddings share a weight of 1. */
const WEIGHT = { meaning: 0.5, path: 0.3, named: 0.4, module: 0.15, definesName: 0.5, frame: 0.3 };
/** The prior is multiplied by this for a file outside the working directory. */
const ELSEWHERE = 0.8;
const MAX_CANDIDATES = 200;
export const RECENT_COMMITS = 100;
const RECENCY_WEIGHT = 0.2;
/** A commit this far back counts half. */
const HALF_LIFE = 5;

/** Returns the files worth parsing, the best first. */
export function shortlist({ clues, matcher, weights, scanned, indexed, finder, folder }: FileEvidence): Candidate[] {
  const files = new Map<string, Candidate>();
  const at = (path: string): Candidate =>
    files.getOrInsertComputed(path, () => (
      { path, score: 0, definesName: 0, prior: priorOf(path), isNamed: false, frames: [], reasons: [] }
    ));
  const credit = (paths: string[], amount: number, reason: string): void => {
    for (const file of paths.map(at).filter(({ reasons }) => !reasons.includes(reason))) {
      file.score += amount / Math.sqrt(paths.length);
      file.reasons.push(reason);
    }
  };

  const byWords = scaled(new Map(scanned.map((file) => [file.path, scoreOf(file, weights)])));
  const share = indexed ? WEIGHT.meaning : 0;
  for (const [path, score] of byWords) if (score) at(path).score += (1 - share) * score;
  for (const [path, score] of scaled(indexed ?? new Map())) at(path).score += share * score;
  const defined = scanned.flatMap(({ path, defines }) => defines.map((name) => ({ path, name })));
  const definers = Map.groupBy(defined, ({ name }) => name);
  for (const [name, all] of definers) {
    for (const file of all.map(({ path }) => at(path))) {
      file.definesName = Math.max(file.definesName, (clues.names.get(name) ?? 0) / all.length);
    }
  }

  const paths = new Set([...files.keys(), ...scanned.map(({ path }) => path)]);
  const byPath = scaled(new Map(paths.values().map((path) => [path, pathScore(path, matcher, weights)])));
  for (const [path, score] of byPath) {
    if (score) at(path).score += WEIGHT.path * score;
    if (score > 0.5) at(path).reasons.push("words in its path");
  }

  const frames = clues.frames.map((frame) => ({ frame, paths: finder.files(frame.path) }))
    .filter(({ paths }) => paths.length);
  frames.forEach(({ frame, paths }, depth) => paths.forEach((path) => at(path).frames.push({ ...frame, depth })));
  const named = clues.paths.map((path) => finder.files(path));
  for (const paths of named) {
    const weight = clues.isBrief ? 1 : WEIGHT.named / Math.sqrt(named.filter(({ length }) => length).length);
    credit(paths, weight, "file named");
    for (const path of paths) at(path).isNamed = true;
  }
  for (const dotted of clues.dotted) {
    if (!clues.paths.some((path, index) => named[index]?.length && path === dotted.join("."))) {
      credit(finder.module(dotted), WEIGHT.module, "module named");
    }
  }

  for (const file of files.values()) {
    if (file.isNamed && clues.isBrief) file.prior = PRIOR.source;
    else if (SAGA_FILE.test(file.path)) files.delete(file.path);
    else if (folder && !file.path.startsWith(`${folder}/`)) file.prior *= ELSEWHERE;
  }
  return bestFirst([...files.values()]).slice(0, MAX_CANDIDATES);
}

export function bestFirst(files: readonly Candidate[]): Candidate[] {
  const rank = ({ score, definesName, frames, prior }: Candidate): number =>
    (score + WEIGHT.definesName * definesName + (frames.length ? WEIGHT.frame : 0)) * prior;
  return files.toSorted((a, b) => rank(b) - rank(a));
}

/** A file's own name says more than its folders do. */
function pathScore(path: string, matcher: TermMatcher, weights: Bm25Weights): number {
  const module = moduleOf(path);
  const { terms } = matcher.match(module);
  if (!terms.length) return 0;
  return weights.sum(terms) + weights.sum(matcher.match(module.slice(module.lastIndexOf("/") + 1)).terms);
}

/** Scales scores so that the best source file has 1. A test that echoes the request must not set the scale. */
function scaled(scores: Map<string, number>): Map<string, number> {
  let best = 0;
  for (const [path, score] of scores) if (score > best) best = Math.max(best, score * priorOf(path));
  return new Map(scores.entries().map(([path, score]) => [path, score && score / best]));
}

/** Boosts recently changed files. `changes` lists the paths of each commit, with the uncommitted changes first. */
export function favorRecent(candidates: readonly Candidate[], changes: readonly string[][]): Candidate[] {
  const recency = new Map<string, number>();
  changes.forEach((paths, age) => {
    // A change to many files says little about each.
    const share = Math.min(1, 4 / paths.length) / (1 + age / HALF_LIFE);
    for (const path of paths) recency.set(path, Math.min(1, (recency.get(path) ?? 0) + share));
  });
  return candidates.map((file) => {
    const recent = recency.get(file.path) ?? 0;
    const reason = changes[0]?.includes(file.path) ? "uncommitted changes" : "changed recently";
    const reasons = recent < 0.5 ? file.reasons : [...file.reasons, reason];
    return { ...file, score: file.score + RECENCY_WEIGHT * recent, reasons };
  });
}
