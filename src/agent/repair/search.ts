import { parserFor } from "../../code/parser.ts";
import type { CheckRun } from "../check/check_runner.ts";
import { compare, failingTestNames, failureCount } from "../check/progress.ts";
import {
  applyEdits,
  type Candidate,
  type Edit,
  fingerprint,
  type LinesOf,
  overlaps,
  pathsOf,
  repeated,
  sizeOf,
} from "./candidate.ts";
import type { CandidateJudge, Verdict } from "./judge.ts";
import { isArbitrary } from "./mutation_kinds.ts";
import type { Schedule, Step } from "./schedule.ts";
import { BY_TRIAL, doubtAbout, type Evidence, objectionTo } from "./screening.ts";

export interface SearchDeps {
  judge: CandidateJudge;
  schedule: Schedule;
  linesOf: LinesOf;
  canApply(edits: readonly Edit[]): boolean;
  evidence: Evidence;
  secondsLeft(): number;
  /** Turns to the failures that are left in `run`, which `edits` produced, and returns the steps for them. */
  refocus(run: CheckRun, edits: readonly Edit[]): Promise<Step[] | undefined>;
  /** Returns small variations of a near miss. `output` is that of the tests that it broke. */
  adjust(miss: Candidate, output: string): Promise<Candidate[]>;
  onResult(candidate: Candidate, result: string): void;
}

export interface Fix {
  edits: Edit[];
  /** Why it may only satisfy the tests. */
  doubt?: string;
}

/** A step that is less likely to succeed than this, for each second that it takes, is not worth the wait. */
const MINIMUM_RATE = 0.00015;
/** How many more candidates may be tested to find a smaller fix. */
const MAX_REDUCTIONS = 12;
/** How long the search goes on after a doubtful fix. */
const SECONDS_FOR_BETTER = 40;
const UNCONFIRMED = "they pass as well with that code disabled";

/** Takes the best step of the schedule again and again, until a candidate passes or nothing is worth trying. */
export class RepairSearch {
  tested = 0;
  /** The best edits so far that leave some tests failing. */
  partial: Fix & { run: CheckRun } | undefined;
  /** A fix that is used unless a better one is found before so many seconds are left. */
  #doubtful: Fix & { givesUpAt: number } | undefined;
  readonly #seen = new Set<string>();
  /** Doubtful mutations, which count as new if the model writes them. */
  readonly #awaitingModel = new Set<string>();
  /** The candidates that were run and failed. After partial progress, one of them may fix what is left. */
  readonly #failed: Candidate[] = [];

  constructor(private readonly deps: SearchDeps, private readonly red: CheckRun) {}

  /** Returns the edits that make the check pass. `first` is tried before anything else. */
  async run(first: readonly Step[]): Promise<Fix | undefined> {
    const { judge, schedule, secondsLeft } = this.deps;
    const queue = [...first];
    while (true) {
      const left = secondsLeft() - (this.#doubtful?.givesUpAt ?? 0);
      const step = queue.shift() ?? schedule.next(judge.seconds, left, MINIMUM_RATE);
      if (!step) return this.#doubtful;
      const passed = "edits" in step ? await this.#try(step) : void schedule.add(await step.follow());
      if (passed) return passed;
    }
  }

  async #try(step: Candidate): Promise<Fix | undefined> {
    const { schedule, adjust } = this.deps;
    for (const edits of step.isSlow ? [step.edits] : this.#variantsOf(step.edits)) {
      const candidate = { ...step, edits };
      const verdict = await this.#test(candidate);
      if (verdict?.kind === "failed") this.#failed.push(step);
      if (verdict?.kind === "timed out" && !step.isSlow) {
        schedule.add([{ ...candidate, isSlow: true }]);
      }
      if (verdict?.kind === "near miss") {
        this.#learnFrom(candidate);
        schedule.add(await adjust(candidate, verdict.output));
      }
      const fix = (verdict?.kind === "passed" || verdict?.kind === "progress") && await this.#weigh(candidate, verdict);
      if (fix) return fix;
    }
    return undefined;
  }

  /** Returns the fix if it is beyond doubt. Otherwise keeps what is worth keeping of a candidate that fixes tests. */
  async #weigh(candidate: Candidate, verdict: Verdict): Promise<Fix | undefined> {
    const { linesOf, secondsLeft } = this.deps;
    const isUnconfirmed = await this.#disablingDoesAsWell(candidate, verdict);
    const isWorthless = isUnconfirmed && isArbitrary(candidate.kind);
    const edits = verdict.kind === "passed" && !isWorthless ? await this.#smallest(candidate) : candidate.edits;
    const inherited = this.partial?.edits.some((edit) => edits.includes(edit)) ? this.partial.doubt : undefined;
    const doubts = [doubtAbout({ ...candidate, edits }, linesOf), inherited, isUnconfirmed ? UNCONFIRMED : undefined];
    const [doubt] = doubts.sort((a, b) => gravityOf(b) - gravityOf(a));
    if (verdict.kind === "passed" && !doubt) return { edits };
    if (doubt) this.#learnFrom(candidate);
    // If the model comes to the same change by itself, it is no coincidence.
    if (doubt && candidate.origin === "mutation") this.#awaitingModel.add(fingerprint(edits, linesOf));
    if (isWorthless) return undefined;
    if (verdict.kind === "progress") await this.#keepProgress({ edits, doubt, run: verdict.run });
    else if (!this.#doubtful || gravityOf(doubt) < gravityOf(this.#doubtful.doubt)) {
      const { givesUpAt = Math.max(0, secondsLeft() - SECONDS_FOR_BETTER) } = this.#doubtful ?? {};
      this.#doubtful = { edits, doubt, givesUpAt };
    }
    return undefined;
  }

  async #disablingDoesAsWell({ edits, controls = [] }: Candidate, verdict: Verdict): Promise<boolean> {
    for (const control of controls) {
      const result = await this.deps.judge.judge([...edits.filter((edit) => !overlaps(edit, control)), control]);
      if (result.kind === "passed") return true;
      if (result.kind === "progress" && verdict.kind === "progress" && compare(verdict.run, result.run) !== "better") {
        return true;
      }
    }
    return false;
  }

  /** Whatever makes the failing test pass shows where the bug is. */
  #learnFrom({ edits: [edit] }: Candidate): void {
    if (edit) this.deps.schedule.favor({ path: edit.path, line: edit.start + 1 });
  }

  /** Partial progress may be a coincidence, so a candidate is also tried without it. */
  #variantsOf(edits: Edit[]): Edit[][] {
    const kept = this.partial?.edits.filter((old) => !edits.some((edit) => overlaps(edit, old))) ?? [];
    return kept.length ? [edits, [...kept, ...edits]] : [edits];
  }

  /** Returns undefined if the candidate is not worth running. */
  async #test(candidate: Candidate): Promise<Verdict | undefined> {
    const { deps: { judge, linesOf, canApply, evidence, onResult }, partial } = this;
    const { edits } = candidate;
    const key = fingerprint(edits, linesOf);
    const isRetried = candidate.isSlow || (candidate.origin !== "mutation" && this.#awaitingModel.delete(key));
    if (key === "[]" || (this.#seen.has(key) && !isRetried)) return undefined;
    this.#seen.add(key);
    if (!canApply(edits) || !await parses(edits, linesOf)) return undefined;
    const objection = objectionTo(edits, linesOf, evidence);
    if (objection) return void onResult(candidate, `rejected: it ${objection}`);
    if (!candidate.isSlow) this.tested++;
    let verdict = await judge.judge(edits, candidate.isSlow);
    if (
      verdict.kind === "progress" && partial && failureCount(verdict.run.output) >= failureCount(partial.run.output)
    ) {
      verdict = { kind: "failed" };
    }
    onResult(candidate, verdict.kind);
    return verdict;
  }

  async #keepProgress(progress: Fix & { run: CheckRun }): Promise<void> {
    const { edits, run } = progress;
    const { schedule, refocus, linesOf } = this.deps;
    const steps = await refocus(run, edits);
    if (!steps) return;
    const before = failingTestNames((this.partial?.run ?? this.red).output);
    this.partial = progress;
    // When a whole test has been fixed, the rest probably have another cause than the one that the leads are about.
    // So it is when something was only added, such as one of several missing entries.
    if (failingTestNames(run.output).size < before.size || edits.every(({ start, end }) => start === end)) {
      schedule.dropLeads();
      schedule.add(steps);
    }
    const everywhere = repeated(edits, linesOf);
    schedule.add(this.#failed.splice(0).map((one) => ({ ...one, chance: one.chance / 2 })));
    // The same slip is often made on several lines.
    if (everywhere) schedule.add([{ edits: everywhere, origin: "mutation", chance: 1 }]);
  }

  /** Drops the edits that the tests do not need, and tries the smaller candidates for the same lines that are waiting. */
  async #smallest(winner: Candidate): Promise<Edit[]> {
    const { schedule, linesOf, secondsLeft, judge } = this.deps;
    const limit = this.tested + MAX_REDUCTIONS;
    const passes = async (candidate: Candidate): Promise<boolean> =>
      this.tested < limit && secondsLeft() > 4 * judge.seconds && (await this.#test(candidate))?.kind === "passed";
    let { edits } = winner;
    // A fix that is repeated on identical lines is right on each, whether or not a test covers it.
    const isRepeated = new Set(edits.map(({ lines }) => lines.join("").trim())).size === 1;
    for (const edit of isRepeated ? [] : winner.edits) {
      const fewer = edits.filter((other) => other !== edit);
      if (await passes({ ...winner, edits: fewer, isSlow: false })) edits = fewer;
    }
    const size = sizeOf(edits, linesOf);
    // A smaller mutation would more likely be a coincidence, but moving a boundary affects only one value.
    const smaller = schedule.candidates
      .filter(({ origin, kind }) => origin !== "mutation" || kind === "boundary")
      .filter((other) => other.edits.every((one) => edits.some((edit) => overlaps(edit, one))))
      .map((other) => ({ other, size: sizeOf(other.edits, linesOf) })).filter((one) => one.size < size)
      .sort((a, b) => a.size - b.size);
    for (const { other } of isRepeated && edits.length > 1 ? [] : smaller) if (await passes(other)) return other.edits;
    return edits;
  }
}

function gravityOf(doubt: string | undefined): number {
  return [UNCONFIRMED, BY_TRIAL].indexOf(doubt ?? "") + 1;
}

/** A file that the grammar cannot read as it is gives no verdict. */
async function parses(edits: readonly Edit[], linesOf: LinesOf): Promise<boolean> {
  for (const path of pathsOf(edits)) {
    const text = applyEdits(path, linesOf(path), edits).join("\n");
    const parser = await parserFor(path, text);
    const isBroken = (source: string): boolean => parser?.withTree(source, ({ hasError }) => hasError) ?? false;
    if (isBroken(text) && !isBroken(linesOf(path).join("\n"))) return false;
  }
  return true;
}
