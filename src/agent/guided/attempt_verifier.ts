import { isTestFile } from "../../code/file_names.ts";
import { EFFORT_LIMITS } from "../../config/effort_limits.ts";
import { filesIn } from "../../store/snapshots/change.ts";
import { listed, plural } from "../../util/text.ts";
import type { CallRunner } from "../call_runner.ts";
import { type CheckOutcome, type CheckRun, type CheckSetup, reportCheck } from "../check/check_runner.ts";
import { type CheckSuite, FAILED_BEFORE } from "../check/check_suite.ts";
import { describeFailure, failureNames } from "../check/failures.ts";
import { compare } from "../check/progress.ts";
import { Verifier } from "../check/verifier.ts";
import type { Turn } from "../turn.ts";
import type { RestoreReport } from "../undo/file_restorer.ts";
import type { IntentClassifier } from "./intent_classifier.ts";
import type { Savepoint } from "./savepoint.ts";

/** What the next attempt starts from. */
export interface FailedAttempt {
  /** The red run to fix, or the one that the reverted attempt caused. Undefined if that one timed out. */
  run: CheckRun | undefined;
  /** Whether the files as they are now fail in that way. */
  isCurrent: boolean;
  reverted: boolean;
}

const REVERTED = "the change that failed it was reverted";

/** Verifies a guided turn, and reverts each attempt that does not improve on the best state so far. */
export class AttemptVerifier extends Verifier {
  /** Why the model was last sent back. */
  lastFailure: FailedAttempt | undefined;
  /** The check's run in the state that the savepoint holds, if it has run there. */
  #best: CheckRun | undefined;
  #wasRedAtStart = false;
  #reverted = 0;

  constructor(
    turn: Turn,
    calls: CallRunner,
    setup: CheckSetup,
    private readonly savepoint: Savepoint,
    private readonly intent: IntentClassifier,
  ) {
    super(turn, calls, setup);
  }

  override get failure(): string | undefined {
    const command = this.lastFailure?.run?.command ?? this.#best?.command;
    if (!this.lastFailure?.reverted) return super.failure;
    const kept = this.calls.changed.length ? ", and kept the changes that made progress" : "";
    return `No attempt passed \`${command}\`. kolk reverted ${
      plural(this.#reverted, "attempt")
    }${kept}. ${this.advice}`;
  }

  get hasUncheckedChanges(): boolean {
    return this.savepoint.files.length > 0;
  }

  get isGreen(): boolean {
    return this.#best?.passed ?? false;
  }

  get hasTurnedGreen(): boolean {
    return this.#wasRedAtStart && this.isGreen;
  }

  /** Runs the check before any change, and returns the run if it fails. `near` holds the paths in the request. */
  async runInitialCheck(near: readonly string[]): Promise<CheckRun | undefined> {
    const suite = await this.suite();
    const check = await suite.checkNear(near);
    const run = check && await suite.runner.run(check);
    if (typeof run !== "object") return undefined;
    this.#best = run;
    this.#wasRedAtStart = !run.passed;
    if (!run.passed) this.lastFailure = { run, isCurrent: true, reverted: false };
    return run.passed ? undefined : run;
  }

  override async runAgain(red: CheckRun): Promise<CheckRun> {
    const run = this.#best = await super.runAgain(red);
    this.lastFailure = run.passed ? undefined : { reverted: false, ...this.lastFailure, run, isCurrent: true };
    return run;
  }

  /** `CodeBlockActions` has already told the model about the syntax error. */
  protected override feedbackOn(): undefined {}

  protected override async judge(suite: CheckSuite): Promise<CheckOutcome> {
    const assessed = await suite.assess({ comparesItself: true }).catch(async (error) => {
      // Most attempts at a fix fail, and one that loops for ever is the likeliest to be interrupted.
      if (this.#wasRedAtStart) {
        this.#report(await this.savepoint.rollBack(), "was interrupted before its check finished");
      }
      throw error;
    });
    const checked = await this.#settle(assessed, suite);
    reportCheck(this.turn, checked.receipt);
    return checked;
  }

  async #settle(checked: CheckOutcome, suite: CheckSuite): Promise<CheckOutcome> {
    const { check, run, noVerdict, reason, receipt: { command } } = checked;
    const { savepoint, intent } = this;
    const files = savepoint.files;
    if (checked.isRequested || !check || run?.passed || (!run && noVerdict !== "timeout") || !files.length) {
      return this.#keep(checked);
    }

    // Most changes pass, so the check runs on the state before one only when it has failed.
    const isKnown = this.#best?.command === command;
    // A suite that is slow by itself is not waited for a second time.
    const timeout = run ? undefined : EFFORT_LIMITS[this.turn.effort].shellSeconds / 4;
    const best = isKnown ? this.#best : await savepoint.runAtSavepoint(() => suite.runner.run(check, { timeout }));
    const outcome = typeof best === "object" ? compare(run, best) : "better";
    const failing = failureNames(run?.output ?? "");
    // A `reason` says that the attempt changed the tests, so the failure is its own.
    const isUnrelated = outcome === "same" && !reason && !await intent.fixesTests(failing, this.#wasRedAtStart);
    const isMeantToFail = outcome === "worse" && !!run && files.every(isTestFile) && await intent.wantsFailingTest();
    if (outcome === "better" || isUnrelated || isMeantToFail) {
      if (isUnrelated) return this.#keep({ run, receipt: { state: "red", command, note: FAILED_BEFORE } });
      if (!run || reason) return this.#keep(checked);
      return this.#keep({
        run,
        receipt: { state: "red", command },
        feedback: isMeantToFail ? undefined : describeFailure(run),
      });
    }

    const rollback = await savepoint.rollBack();
    this.#best = typeof best === "object" ? best : undefined;
    this.#report(
      rollback,
      !run ? "made the check time out" : outcome === "same" ? "fixed no test" : "made the tests worse",
    );
    const isCurrent = !!this.#best && !this.#best.passed && (this.#wasRedAtStart || outcome === "same");
    this.lastFailure = { run: isCurrent ? this.#best : run, isCurrent, reverted: true };
    const feedback = this.lastFailure.run
      ? describeFailure(this.lastFailure.run)
      : `\`${command}\` did not finish in time.`;
    return { receipt: { state: "red", command, note: REVERTED }, feedback };
  }

  #keep(checked: CheckOutcome): CheckOutcome {
    const { run, feedback } = checked;
    this.savepoint.advance();
    this.#best = run;
    this.lastFailure = feedback ? { run, isCurrent: true, reverted: false } : undefined;
    return checked;
  }

  #report(rollback: RestoreReport, why: string): void {
    const { id, history, emit } = this.turn;
    const reverted = listed(filesIn(rollback.restored.filter(({ ignored }) => !ignored)));
    const kept = rollback.rescue ? ` It is kept in ${rollback.rescue}` : "";
    this.#reverted++;
    this.calls.forgetChanges(this.savepoint.unchangedAfter(rollback));
    this.savepoint.advance();
    if (reverted) {
      emit("notice", { message: `Reverted the change to ${reverted}: it ${why}.${kept}` });
      history.appendPrompt(id, `Your change to ${reverted} ${why}, so it was reverted.`);
    }
    const left = rollback.kept.length ? [`Could not revert ${listed(rollback.kept)}: another program changed it.`] : [];
    const problems = [...left, ...rollback.failures, ...rollback.lost ? rollback.gaps : []];
    if (problems.length) emit("warning", { message: `${problems.join(" ")} See /diff.` });
  }
}
