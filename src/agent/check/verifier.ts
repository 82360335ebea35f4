import type { CallRunner } from "../call_runner.ts";
import type { Turn } from "../turn.ts";
import type { TurnResult } from "../turn_state.ts";
import type { CheckOutcome, CheckRun, CheckRunner, CheckSetup } from "./check_runner.ts";
import type { CheckSuite } from "./check_suite.ts";
import type { UnfinishedWork } from "./unfinished_work.ts";

const MAX_FIX_REQUESTS = 3;

const APPROVAL_REMEDIES = {
  "ask":
    "Allow edits with -P auto-approve, all but irreversible steps with -P full-auto, or single calls with --allow.",
  "auto-approve": "Allow single calls with --allow, or all but irreversible steps with -P full-auto.",
  "full-auto": "Even full-auto asks about this. Run kolk without -p to approve it.",
  "task": 'Allow it with a rule, or set orchestration.approvals to "ask".',
};

/** Decides when a turn's changes are checked, how often the model is sent back, and whether the work is done. */
export class Verifier {
  /** What keeps kolk from changing the file that probably has the bug, in words for the user. */
  obstacle: string | undefined;
  #suite: CheckSuite | undefined;
  #checked: CheckOutcome | undefined;
  #syntaxError: string | undefined;
  /** How many calls had run at the last check. */
  #checkedAfter = 0;
  #fixRequests = 0;

  constructor(
    protected readonly turn: Turn,
    protected readonly calls: CallRunner,
    private readonly setup: CheckSetup,
  ) {}

  /** Why the turn has failed, if its last check was red. */
  get failure(): string | undefined {
    const { state, command, note } = this.#checked?.receipt ?? {};
    if (state !== "red" || this.#checked?.isRequested) return undefined;
    return this.#checked?.reason ??
      (note
        ? `\`${command}\` fails: ${note}. Ask kolk to fix the tests if you want them fixed.`
        : `\`${command}\` still fails. ${this.advice}`);
  }

  /** What the user can do about work that has failed. */
  get advice(): string {
    const { status, args: { path } = {} } =
      this.calls.ran.findLast(({ name }) => name === "edit" || name === "write") ?? {};
    if (status === "refused") return `The change to ${path} was refused. Allow it, or say what to do instead.`;
    return this.obstacle ?? "Give the model a hint with 'kolk -r', or use a stronger one.";
  }

  /** Checks the turn's changes, unless nothing can have changed since the last time. */
  async verify(): Promise<CheckOutcome | undefined> {
    const { calls, calls: { ran, changed }, setup, turn: { signal } } = this;
    const since = ran.slice(this.#checkedAfter);
    if (!changed.length || !since.some((call) => call.changed.length || call.name === "bash")) return undefined;
    this.#checkedAfter = ran.length;
    const checked = this.#checked = await this.judge(await this.suite());
    this.#syntaxError = await (await import("./unfinished_work.ts")).syntaxErrorLeft(calls, setup, signal);
    return checked;
  }

  /** Runs the check and returns the failure to send to the model, a limited number of times. */
  async feedback(): Promise<string | undefined> {
    const checked = await this.verify();
    const feedback = checked && (checked.feedback ?? this.feedbackOn(this.#syntaxError));
    return feedback && this.#fixRequests++ < MAX_FIX_REQUESTS && !this.turn.overBudget() ? feedback : undefined;
  }

  /** The run of the check that the model was sent back for in vain, if all of it failed before the turn too. */
  async unfixedFailure(): Promise<CheckRun | undefined> {
    const { run, feedback, reason } = this.#checked ?? {};
    return run && feedback && !reason && await (await this.suite()).failedBefore(run) ? run : undefined;
  }

  /** Runs a red check again, because someone else may have changed the project. Without a verdict, it stays red. */
  async runAgain(red: CheckRun): Promise<CheckRun> {
    const run = await (await this.runner()).run(red.check, { isBaseline: true });
    if (typeof run === "string") return red;
    // The turn's own changes may call for other checks too.
    if (run.passed && this.calls.changed.length) this.#checked = await this.judge(await this.suite());
    else if (run.passed) {
      this.#checked = { run, receipt: { state: "green", command: run.command } };
      this.turn.emit("check.finished", this.#checked.receipt);
    }
    return run;
  }

  stopRetrying(): void {
    this.#fixRequests = MAX_FIX_REQUESTS;
  }

  async runner(): Promise<CheckRunner> {
    return (await this.suite()).runner;
  }

  /** How the turn ends on this answer. Every runner ends here, so that `ok` means the same for all. */
  async conclude(result: string): Promise<TurnResult> {
    const isGreen = this.#checked?.receipt.state === "green";
    return { result, ...this.#fault() ?? await this.#unfinishedWork(isGreen, result) ?? { status: "ok", isGreen } };
  }

  #fault(): UnfinishedWork | undefined {
    const { failure, calls: { unapproved, changed } } = this;
    if (failure) return { status: "failed", reason: failure, cause: "check" };
    if (this.#syntaxError && changed.length) return { status: "failed", reason: this.#syntaxError };
    const { noVerdict, receipt } = this.#checked ?? {};
    const unchecked = `The changes were not checked by \`${receipt?.command}\`: ${receipt?.note}.`;
    if (unapproved.size) {
      const { tier, isTask } = this.setup.policy();
      const why = isTask ? "a task does not ask for approval" : "this run is non-interactive";
      const calls = [...unapproved].map((call) => `\`${call}\``).join("; ");
      const reason = `Refused because ${why}: ${calls}. ${APPROVAL_REMEDIES[isTask ? "task" : tier]}`;
      return { status: "needs_approval", reason: noVerdict === "needs_approval" ? `${reason} ${unchecked}` : reason };
    }
    if (noVerdict === "needs_approval") return { status: noVerdict, reason: unchecked, cause: "check" };
    return noVerdict === "timeout" ? { status: "stopped", reason: unchecked, cause: "check" } : undefined;
  }

  async #unfinishedWork(isGreen: boolean, answer: string): Promise<UnfinishedWork | undefined> {
    const { calls, setup, turn } = this;
    // A turn that may only read has done its work when it has answered.
    const hasSigns = calls.ran.some(({ name, ok }) => !ok || name === "bash");
    if (isGreen || this.#checked?.isRequested || turn.plan || !hasSigns) return undefined;
    const { failedChanges, missedFile, lastRunFailed } = await import("./unfinished_work.ts");
    return failedChanges(calls, setup, answer) ?? missedFile(turn, calls, setup) ?? lastRunFailed(turn, calls, setup);
  }

  protected feedbackOn(syntaxError: string | undefined): string | undefined {
    return syntaxError;
  }

  protected judge(check: CheckSuite): Promise<CheckOutcome> {
    return check.verify();
  }

  protected async suite(): Promise<CheckSuite> {
    return this.#suite ??= new (await import("./check_suite.ts")).CheckSuite(this.turn, this.calls, this.setup);
  }
}
