import type { LineRange, TestCoverage } from "../types.ts";

/** Spectrum-based fault localization scores for a line that a failing test executed. Each is from 0 to 1. */
export interface LineSuspicion {
  line: number;
  /** This is high if all failing tests and few passing tests execute the line. */
  ochiai: number;
  /** This is high if the passing tests most similar to a failing one do not execute the line. */
  differs: number;
  /** The share of the failing tests that executed it in their last step. */
  late: number;
}

/** The lines that one test executed, by path. */
type Executed = Map<string, Set<number>>;

const NEIGHBORS = 5;

/** Returns the scores of each file's lines, in line order. */
export function spectrumOf(coverage: readonly TestCoverage[]): Map<string, LineSuspicion[]> {
  const passing = coverage.filter(({ passed }) => passed).map(({ executed }) => expand(executed));
  const failing = coverage.filter(({ passed }) => !passed).map(({ executed, lastStep = executed }) => {
    const all = expand(executed);
    const neighbors = passing.map((other) => ({ other, similarity: similarityOf(all, other) }))
      .sort((a, b) => b.similarity - a.similarity).slice(0, NEIGHBORS).map(({ other }) => other);
    return { all, last: expand(lastStep), neighbors };
  });
  const paths = new Set(failing.flatMap(({ all }) => [...all.keys()]));
  return new Map([...paths].map((path) => {
    const lines = [...new Set(failing.flatMap(({ all }) => [...all.get(path) ?? []]))].sort((a, b) => a - b);
    const suspicionOf = (line: number): LineSuspicion => {
      const has = (test: Executed): boolean => test.get(path)?.has(line) === true;
      const failed = failing.filter(({ all }) => has(all));
      const neighborsWithout = failed.flatMap(({ neighbors }) => neighbors).filter((test) => !has(test));
      return {
        line,
        ochiai: failed.length / Math.sqrt(failing.length * (failed.length + passing.filter(has).length)),
        differs: neighborsWithout.length / (failing.length * NEIGHBORS),
        late: failed.filter(({ last }) => has(last)).length / failing.length,
      };
    };
    return [path, lines.map(suspicionOf)];
  }));
}

function expand(executed: ReadonlyMap<string, readonly LineRange[]>): Executed {
  const linesIn = ([first, last]: LineRange): number[] =>
    Array.from({ length: last - first + 1 }, (_, at) => first + at);
  return new Map([...executed].map(([path, ranges]) => [path, new Set(ranges.flatMap(linesIn))]));
}

/** Returns the Jaccard index of two tests' executed lines. */
function similarityOf(one: Executed, other: Executed): number {
  const size = (test: Executed): number => test.values().reduce((sum, lines) => sum + lines.size, 0);
  let shared = 0;
  for (const [path, lines] of one) shared += lines.intersection(other.get(path) ?? new Set()).size;
  return shared / (size(one) + size(other) - shared || 1);
}
