import type { Clues, Frame } from "./clues.ts";
import type { Bm25Weights } from "./matcher.ts";
import { moduleOf, type PathFinder } from "./paths.ts";
import { type Scanned, scoreOf } from "./scan.ts";
import { SAGA_FILE, STANDING, standingOf } from "./standing.ts";
import { termsIn } from "./words.ts";

/** A file that may hold what is wanted, and what speaks for it as a whole. Its path starts from the root. */
export interface Candidate {
  path: string;
  /** Up to about 1. */
  score: number;
  /** How clearly it seems to define a name from the request. */
  lead: number;
  /** What the scores of its places are multiplied by. */
  standing: number;
  /** Whether the request has its path. */
  isNamed: boolean;
  /** With the depth of each, which is 0 for the innermost. */
  frames: (Frame & { depth: number })[];
  reasons: string[];
}

export interface FileEvidence {
  clues: Clues;
  weights: Bm25Weights;
  scanned: Scanned[];
  /** By path, how well its best chunk matches by words and meaning, up to 1. */
  indexed: Map<string, number> | undefined;
  finder: PathFinder;
  /** The working directory. */
  folder: string;
}

/** What each signal adds at most. Words and meaning share 1 between them. */
const WEIGHT = { meaning: 0.5, path: 0.3, named: 0.4, module: 0.15, lead: 0.5, frame: 0.3 };
/** For a file outside the working directory. */
const ELSEWHERE = 0.8;
const MAX_CANDIDATES = 200;

/** The files worth parsing, the best first. */
export function shortlist({ clues, weights, scanned, indexed, finder, folder }: FileEvidence): Candidate[] {
  const files = new Map<string, Candidate>();
  const at = (path: string): Candidate =>
    files.getOrInsertComputed(path, () => (
      { path, score: 0, lead: 0, standing: standingOf(path), isNamed: false, frames: [], reasons: [] }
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
  const definers = Map.groupBy(
    scanned.flatMap(({ path, defines }) => defines.map((name) => ({ path, name }))),
    ({ name }) => name,
  );
  for (const [name, all] of definers) {
    for (const file of all.map(({ path }) => at(path))) {
      file.lead = Math.max(file.lead, (clues.names.get(name) ?? 0) / all.length);
    }
  }

  const paths = new Set([...files.keys(), ...scanned.map(({ path }) => path)]);
  const byPath = scaled(new Map(paths.values().map((path) => [path, pathScore(path, weights)])));
  for (const [path, score] of byPath) {
    if (score) at(path).score += WEIGHT.path * score;
    if (score > 0.5) at(path).reasons.push("words in its path");
  }

  const frames = clues.frames.map((frame) => ({ frame, paths: finder.files(frame.path) }))
    .filter(({ paths }) => paths.length);
  frames.forEach(({ frame, paths }, depth) => paths.forEach((path) => at(path).frames.push({ ...frame, depth })));
  const named = clues.paths.map((path) => finder.files(path));
  for (const paths of named) {
    credit(
      paths,
      clues.isBrief ? 1 : WEIGHT.named / Math.sqrt(named.filter(({ length }) => length).length),
      "file named",
    );
    for (const path of paths) at(path).isNamed = true;
  }
  for (const dotted of clues.dotted) {
    if (!clues.paths.some((path, index) => named[index]?.length && path === dotted.join("."))) {
      credit(finder.module(dotted), WEIGHT.module, "module named");
    }
  }

  for (const file of files.values()) {
    if (file.isNamed && clues.isBrief) file.standing = STANDING.source;
    else if (SAGA_FILE.test(file.path)) files.delete(file.path);
    else if (folder && !file.path.startsWith(`${folder}/`)) file.standing *= ELSEWHERE;
  }
  return byPromise([...files.values()]).slice(0, MAX_CANDIDATES);
}

export function byPromise(files: readonly Candidate[]): Candidate[] {
  const promise = ({ score, lead, frames, standing }: Candidate): number =>
    (score + WEIGHT.lead * lead + (frames.length ? WEIGHT.frame : 0)) * standing;
  return files.toSorted((a, b) => promise(b) - promise(a));
}

/** A file's own name says more than its folders do. */
function pathScore(path: string, weights: Bm25Weights): number {
  const module = moduleOf(path);
  return weights.sum(termsIn(module)) + weights.sum(termsIn(module.slice(module.lastIndexOf("/") + 1)));
}

/** So that the best source file has 1. A test that repeats the request must not set the scale. */
function scaled(scores: Map<string, number>): Map<string, number> {
  const best = scores.entries().reduce(
    (best, [path, score]) => score > best ? Math.max(best, score * standingOf(path)) : best,
    0,
  );
  return new Map(scores.entries().map(([path, score]) => [path, score && score / best]));
}
