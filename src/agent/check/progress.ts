// How attempts at a red check are ranked, whoever made them.
import type { CheckRun } from "./check_runner.ts";
import { failureNames } from "./failures.ts";

type Result = Pick<CheckRun, "passed" | "output">;

/** At its usual temperature, a model that is asked again writes the same thing again. */
export const RETRY_TEMPERATURE = 0.7;

/** Go's runner ends at the first panic. */
export const CRASH = /^(?:panic|fatal error): /m;

/** How a run compares with the best so far. Undefined stands for a run that timed out. */
export function compare(run: Result | undefined, best: Result): "better" | "same" | "worse" {
  if (run?.passed) return best.passed ? "same" : "better";
  if (!run || best.passed) return "worse";
  const [now, before] = [new Set(failureNames(run.output)), new Set(failureNames(best.output))];
  // Output in an unknown format says only that the check is red.
  if (!now.size) return before.size ? "worse" : "same";
  if (!before.size) return "same";
  // A crash hides the failures of the tests after it.
  if (CRASH.test(run.output)) return CRASH.test(best.output) && now.isSubsetOf(before) ? "same" : "worse";
  return !now.isSubsetOf(before) ? "worse" : now.size < before.size ? "better" : "same";
}

/** A check that names no failing test may not have run any, so it ranks last. */
export function failureCount(output = ""): number {
  return failureNames(output).length || Number.MAX_SAFE_INTEGER;
}

/** All the cases of a table-driven test have the same name here. */
export function testOf(failure: string): string {
  return failure.replace(/\[.*\]$|(?<=^Test\w+)\/.*| \(\d+\)$|(?<=\)) [[(].*/, "");
}

export function failingTestNames(output: string): Set<string> {
  return new Set(failureNames(output).map(testOf));
}
