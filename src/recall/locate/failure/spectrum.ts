import type { Lines, TestCoverage } from "../ranking.ts";

/** What the tests' coverage says of one line that a failing test executed. Each figure is from 0 to 1. */
export interface LineSuspicion {
  line: number;
  /** High where all failing tests, and few passing ones, execute it. */
  ochiai: number;
  /** The share of the failing tests that executed it. */
  failing: number;
  /** The share of the failing tests that executed it in their last step. */
  late: number;
}

/** By path, each in the order of its lines. */
export function spectrumOf(coverage: readonly TestCoverage[]): Map<string, LineSuspicion[]> {
  const failed = coverage.filter(({ passed, executed }) => !passed && executed.size);
  const passed = coverage.filter(({ passed }) => passed);
  const paths = new Set(failed.flatMap(({ executed }) => [...executed.keys()]));
  return new Map([...paths].map((path) => {
    const inFailed = countLines(failed.map(({ executed }) => executed.get(path)));
    const inPassed = countLines(passed.map(({ executed }) => executed.get(path)));
    const inLastStep = countLines(failed.map(({ lastStep, executed }) => (lastStep ?? executed).get(path)));
    const lines = [...inFailed].sort(([a], [b]) => a - b).map(([line, count]) => ({
      line,
      ochiai: count / Math.sqrt(failed.length * (count + (inPassed.get(line) ?? 0))),
      failing: count / failed.length,
      late: (inLastStep.get(line) ?? 0) / failed.length,
    }));
    return [path, lines];
  }));
}

function countLines(tests: readonly (readonly Lines[] | undefined)[]): Map<number, number> {
  const counts = new Map<number, number>();
  for (const [first, last] of tests.flatMap((ranges) => ranges ?? [])) {
    for (let line = first; line <= last; line++) counts.set(line, (counts.get(line) ?? 0) + 1);
  }
  return counts;
}
