import type { CheckRun } from "../check/check_runner.ts";
import type { Selection } from "../check/coverage/select_tests.ts";
import { failureNames, namesFailures } from "../check/failures.ts";
import { compare, CRASH } from "../check/progress.ts";
import type { ProjectCheck } from "../check/project_check.ts";
import { withoutTimings } from "../loop_guard.ts";
import type { Edit } from "./candidate.ts";
import type { ScratchProject } from "./scratch_project.ts";

/** With `progress` and `near miss`, a test in focus passes. With a near miss, another test has begun to fail. */
export type Verdict =
  | { kind: "passed" | "failed" | "timed out" }
  | { kind: "progress"; run: CheckRun }
  | { kind: "near miss"; output: string };

/** The failing tests that are run first. */
interface Focus {
  /** Their run without a candidate. */
  before: CheckRun;
  selection: Selection | undefined;
  /** In seconds. */
  deadline: number;
}

/** A run may take this many times its usual time, plus some seconds. Many wrong candidates loop for ever. */
const DEADLINE = { factor: 2, seconds: 0.5, secondChance: 8, wholeFactor: 3, wholeSeconds: 5 };
/** Before a check that takes this many seconds, the tests that earlier candidates broke are run. */
const SLOW = 1.5;
/** Before one that takes this many, the failing tests' own files are run too. */
const VERY_SLOW = 8;
const MAX_BROKEN = 3;
const UNUSABLE = {
  otherCode: "the check does not run the same code in a copy of the project",
  refused: "the tests need files outside the project, which candidates may not change. " +
    'To allow a folder, set "sandbox": { "enabled": false, "writable": ["<folder>"] }',
};
const TIMED_OUT = /\btime(?:d ?)?out\b/i;
const SKIPPED = /\b\d+ (?:skipped|pending)\b|\bskipped \d+$|\bskipped=\d+|^ *--- SKIP/gm;
/** Code that does not load fails no test by its name. */
const DOES_NOT_LOAD = /\[build failed\]|SyntaxError|IndentationError|could not compile|ERROR collecting|error TS\d/;

/** Tests candidates as cheaply as it can: the failing tests first, then their files, then the whole check. */
export class CandidateJudge {
  /** About how long it takes to reject a candidate. */
  seconds = 0;
  #focus: Focus;
  #files: Selection | undefined;
  /** Tests that earlier candidates broke, the latest first. */
  readonly #broken: Selection[] = [];
  #copyOnlyFailures: string[] | undefined;
  #guardedBefore: CheckRun | undefined;

  /** A candidate that makes `red` pass must not make the `guarding` check worse. */
  constructor(
    private readonly scratch: ScratchProject,
    private readonly red: CheckRun,
    private readonly guarding: ProjectCheck | undefined,
  ) {
    this.#focus = { before: red, selection: undefined, deadline: 0 };
  }

  /**
   * Returns those of `paths` that the failing tests load from the copy, or why the copy cannot judge candidates.
   * `isExecuted` tells the files that they are known to load in the project.
   */
  async prepare(
    paths: readonly string[],
    isExecuted: (path: string) => boolean,
    tests: readonly string[],
  ): Promise<string[] | string> {
    const { red, scratch } = this;
    const baseline = await this.focusOn(tests, red, []);
    if (!baseline) return UNUSABLE.otherCode;
    if (scratch.wasRefused(baseline) && !scratch.wasRefused(red)) return UNUSABLE.refused;
    // Each group costs a run, in which its files do not parse.
    const groups = Map.groupBy(paths, (path) => isExecuted(path) || baseline.seconds > SLOW ? "" : path);
    const loaded: string[] = [];
    let broken: CheckRun | undefined;
    for (const group of groups.values()) {
      const breaking = group.map((path): Edit => ({ path, start: 0, end: 0, lines: ["<)(> does not parse"] }));
      const run = await this.#run(breaking, this.#focus.selection);
      if (!run || withoutTimings(run.output) === withoutTimings(baseline.output)) continue;
      loaded.push(...group);
      broken ??= run;
    }
    if (!broken) return UNUSABLE.otherCode;
    // A test that never ends says nothing about how long it should take.
    if (TIMED_OUT.test(baseline.output)) this.#setUsualTime(Math.min(baseline.seconds, broken.seconds + 0.2));
    // The first run also filled a compiler's cache.
    this.seconds = (this.seconds + Math.min(this.seconds, broken.seconds)) / 2;
    if (this.#focus.selection && red.seconds > VERY_SLOW) {
      this.#files = scratch.selector.select("file", tests, red);
    }
    return loaded;
  }

  /** Chooses the tests that are run first, among those that fail in `run`. Returns their own failing run with `edits`. */
  async focusOn(tests: readonly string[], run: CheckRun, edits: readonly Edit[]): Promise<CheckRun | undefined> {
    let selection = tests.length ? this.scratch.selector.select("test", tests, run) : undefined;
    let result = await this.#run(edits, selection);
    // A selection that matches nothing passes, or fails without a name.
    if (selection && (!result || result.passed || !namesFailures(result.output))) {
      result = await this.#run(edits, selection = undefined);
    }
    if (!result || result.passed) return undefined;
    this.#focus = { before: result, selection, deadline: 0 };
    this.#setUsualTime(result.seconds);
    return result;
  }

  /** A test that fails early may take much longer to pass, so a candidate that timed out can get a second chance. */
  async judge(edits: readonly Edit[], isSecondChance = false): Promise<Verdict> {
    const { scratch, guarding: check } = this;
    const verdict = await this.#byRedCheck(edits, this.#focus.deadline * (isSecondChance ? DEADLINE.secondChance : 1));
    if (verdict.kind !== "passed" || !check) return verdict;
    const run = await scratch.run({ check, edits });
    if (!run || run.passed) return run ? verdict : { kind: "failed" };
    const before = this.#guardedBefore ??= await scratch.run({ check, edits: [] });
    return before && compare(run, before) !== "worse" ? verdict : { kind: "near miss", output: run.output };
  }

  async #byRedCheck(edits: readonly Edit[], deadline: number): Promise<Verdict> {
    const { before, selection } = this.#focus;
    const patience = DEADLINE.wholeSeconds + DEADLINE.wholeFactor * this.red.seconds;
    let run = await this.#run(edits, selection, deadline);
    this.seconds += ((run?.seconds ?? this.#focus.deadline) - this.seconds) / 8;
    if (!run) return { kind: "timed out" };
    if (!fixesAny(run, before, selection !== undefined)) return { kind: "failed" };
    if (selection && skippedIn(run) > skippedIn(before)) return { kind: "failed" };
    for (const test of this.#broken) {
      const again = await this.#run(edits, test, patience);
      if (!again || (!again.passed && namesFailures(again.output))) {
        return { kind: "near miss", output: again?.output ?? "" };
      }
    }
    if (this.#files) {
      const near = await this.#run(edits, this.#files, patience);
      if (!near) return { kind: "failed" };
      if (!near.passed && await this.#breaksTests(near)) return { kind: "near miss", output: near.output };
    }
    if (selection) run = await this.#run(edits, undefined, patience);
    if (!run || run.passed) return { kind: run ? "passed" : "failed" };

    const names = failureNames(run.output);
    if (!names.length) return { kind: "failed" };
    if (await this.#breaksTests(run)) return { kind: "near miss", output: run.output };
    if (CRASH.test(run.output) && !CRASH.test(this.red.output)) return { kind: "near miss", output: run.output };
    const left = names.filter((name) => !this.#copyOnlyFailures?.includes(name));
    if (!left.length) return { kind: "passed" };
    return left.length < failureNames(this.red.output).length ? { kind: "progress", run } : { kind: "failed" };
  }

  /** Some tests fail in any copy, such as those that need git's history. They are found when they first matter. */
  async #breaksTests(run: CheckRun): Promise<boolean> {
    const { red, scratch: { selector } } = this;
    const known = failureNames(red.output);
    const added = failureNames(run.output).filter((name) => !known.includes(name));
    if (!added.length) return false;
    // Running one test on the untouched copy is quicker than running all of them.
    const first = this.#focus.selection && red.seconds > SLOW && selector.select("test", added.slice(0, 1), run);
    if (first && (await this.#run([], first))?.passed) {
      this.#broken.splice(0, Infinity, first, ...this.#broken.slice(0, MAX_BROKEN - 1));
      return true;
    }
    this.#copyOnlyFailures ??= failureNames((await this.#run([]))?.output ?? "").filter((name) =>
      !known.includes(name)
    );
    return added.some((name) => !this.#copyOnlyFailures?.includes(name));
  }

  #setUsualTime(seconds: number): void {
    this.seconds = seconds;
    this.#focus.deadline = DEADLINE.seconds + DEADLINE.factor * seconds;
  }

  #run(edits: readonly Edit[], selection?: Selection, timeout?: number): Promise<CheckRun | undefined> {
    return this.scratch.run({ check: this.red.check, edits, selection, timeout });
  }
}

/** Whether a test that failed `before` now passes. In a run of the whole check, others may have begun to fail. */
function fixesAny(run: CheckRun, before: CheckRun, isSelected: boolean): boolean {
  if (compare(run, before) === "better") return true;
  const [now, old] = [failureNames(run.output), failureNames(before.output)];
  const hasRunTests = namesFailures(run.output) && !DOES_NOT_LOAD.test(run.output) && !CRASH.test(run.output);
  return !isSelected && hasRunTests && namesFailures(before.output) && old.some((name) => !now.includes(name));
}

/** A test that is skipped no longer fails, but is not fixed. */
function skippedIn({ output }: CheckRun): number {
  return output.matchAll(SKIPPED).reduce((sum, [match]) => sum + Number(/\d+/.exec(match)?.[0] ?? 1), 0);
}
