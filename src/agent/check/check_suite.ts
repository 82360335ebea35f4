import { isTestFile } from "../../code/file_names.ts";
import { mayExist } from "../../platform/files.ts";
import { join, relative } from "../../platform/paths.ts";
import { oneLine } from "../../util/text.ts";
import type { CallRunner } from "../call_runner.ts";
import type { Turn } from "../turn.ts";
import { CheckBaselines } from "./baselines.ts";
import {
  type CheckOutcome,
  type CheckRun,
  CheckRunner,
  type CheckSetup,
  flagsAllowing,
  type NoVerdict,
  reportCheck,
} from "./check_runner.ts";
import { describeFailure, failureNames, failuresIn, FEEDBACK_BYTES } from "./failures.ts";
import { coversAll, outsideRequest, wantsOnlyFailingTest } from "./known_failures.ts";
import { isRunOf, lastRedRun } from "./model_runs.ts";
import { OriginalTestsCheck } from "./original_tests.ts";
import { commandLine, findChecks, type ProjectCheck, sameCommand } from "./project_check.ts";
import { requestsOf } from "./test_intent.ts";

export const NEEDS_APPROVAL = "it needs approval, and this run is non-interactive";
export const FAILED_BEFORE = "it failed in the same way before this turn";

/** The first of these that applies to any check is reported for the turn. */
const NOTES: Record<NoVerdict, string> = {
  timeout: "it did not finish in time; a higher --effort allows more time",
  needs_approval: NEEDS_APPROVAL,
  refused: "it was not allowed",
  skipped: "you skipped it",
  declined: "you declined it; /check forget lets kolk ask again",
  missing: "its program is not installed, or it found no tests",
};
const PROSE =
  /\.(?:md|markdown|rst|adoc)$|(?:^|\/)(?:(?:readme|licen[cs]e|copying|notice|authors|change(?:log|s)|notes|todo)(?:\.txt)?|docs?\/.*\.txt)$/i;

/** Runs all the checks that one turn's changes call for, and combines their results. */
export class CheckSuite {
  readonly runner: CheckRunner;
  readonly #baselines: CheckBaselines;
  readonly #originals: OriginalTestsCheck;

  constructor(private readonly turn: Turn, private readonly calls: CallRunner, private readonly setup: CheckSetup) {
    const runner = this.runner = new CheckRunner(turn, calls, setup);
    const baselines = this.#baselines = new CheckBaselines(turn, { calls, setup, runner });
    this.#originals = new OriginalTestsCheck(turn, { calls, setup, runner, baselines, checks: () => this.#checks() });
  }

  /** Checks the turn's changes, and reports the receipt. */
  async verify(given?: ProjectCheck): Promise<CheckOutcome> {
    const checked = await this.assess({ given });
    reportCheck(this.turn, checked.receipt);
    return checked;
  }

  /** `comparesItself` is for a caller that finds out on its own what failed before. */
  async assess({ given, comparesItself }: { given?: ProjectCheck; comparesItself?: boolean }): Promise<CheckOutcome> {
    if (this.setup.configured === false) return unverified("the check is turned off");
    const checks = given ? [given] : this.#withOwnRedRun(await this.#checks());
    const results: { check: ProjectCheck; run: CheckRun | NoVerdict }[] = [];
    for (const check of checks) {
      const run = this.#ownGreenRun(check) ?? await this.runner.run(check, { ranBefore: () => this.#ranBefore(check) });
      results.push({ check, run });
      if (run === "skipped") break;
    }
    const runs = results.flatMap(({ run }) => typeof run === "string" ? [] : [run]);
    const red = runs.filter(({ passed }) => !passed);
    if (red[0] && this.#wantsRed()) {
      const { check, command } = red[0];
      const note = "you asked for a failing test";
      return { run: red[0], check, isRequested: true, receipt: { state: "red", command, note } };
    }
    if (red.length) return await this.#red(red, comparesItself ?? false);

    const noVerdict = (Object.keys(NOTES) as NoVerdict[]).find((why) => results.some(({ run }) => run === why));
    const open = results.filter(({ run }) => run === noVerdict).map(({ check }) => check);
    const isCutShort = noVerdict === "timeout" || noVerdict === "needs_approval" || noVerdict === "skipped" ||
      (noVerdict === "declined" && !runs.length);
    const byOriginals = isCutShort ? undefined : await this.#originals.judge();
    if (byOriginals && "receipt" in byOriginals) return byOriginals;
    if (byOriginals) return await this.#withoutVerdict(byOriginals.why, [byOriginals.check]);
    if (noVerdict) return await this.#withoutVerdict(noVerdict, open);
    const [run] = runs;
    if (run) return { run, check: run.check, receipt: { state: "green", command: asOneLine(runs) } };
    return unverified(
      this.calls.changed.every(isProse)
        ? "only prose has changed"
        : 'no test command was found; set "check" in the settings',
    );
  }

  /** Finds the check for some paths relative to the working directory, before anything has changed. */
  async checkNear(near: readonly string[]): Promise<ProjectCheck | undefined> {
    const { configured, workspace, workspace: { root, cwd } } = this.setup;
    const paths = near.filter((path) => mayExist(join(cwd, path)));
    const places = (paths.length ? paths : ["any"]).map((path) => relative(root, join(cwd, path)));
    return (await findChecks(configured, workspace, places))[0];
  }

  /** Whether this run names its failures, and each was there before the turn. */
  async failedBefore({ check, output }: CheckRun): Promise<boolean> {
    const names = failureNames(output);
    const before = names.length ? await this.#baselines.failures(check) : undefined;
    return before !== undefined && names.every((name) => before.includes(name));
  }

  #checks(): Promise<ProjectCheck[]> {
    const { configured, workspace } = this.setup;
    return findChecks(configured, workspace, this.calls.changed.filter((path) => !isProse(path)));
  }

  /** If tests have changed, there may be none left, and the original tests decide. */
  async #ranBefore(check: ProjectCheck): Promise<boolean> {
    return !this.calls.changed.some(isTestFile) && await this.#baselines.failures(check) !== undefined;
  }

  #wantsRed(): boolean {
    return this.calls.changed.every(isTestFile) && wantsOnlyFailingTest(requestsOf(this.turn).current.join("\n"));
  }

  /** Adds the model's last failed build to the checks. Its failed tests are added only if kolk knows of no others. */
  #withOwnRedRun(checks: ProjectCheck[]): ProjectCheck[] {
    const own = lastRedRun(this.calls.ran, this.setup);
    if (!own || (own.runsTests && checks.length)) return checks;
    const isKnown = checks.some((check) => sameCommand(this.#line(check), this.#line(own.check)));
    return isKnown ? checks : [...checks, own.check];
  }

  #ownGreenRun(check: ProjectCheck): CheckRun | undefined {
    const command = this.#line(check);
    const own = this.calls.ran.findLast(({ name, changed }) => name === "bash" || changed.length);
    return own && isRunOf(command, own) && own.exitCode === 0
      ? { check, command, passed: true, output: own.text, seconds: 0 }
      : undefined;
  }

  async #withoutVerdict(noVerdict: NoVerdict, checks: ProjectCheck[]): Promise<CheckOutcome> {
    const commands = checks.map((check) => this.#line(check));
    const remedy = noVerdict === "needs_approval"
      ? `; allow it with ${await flagsAllowing(commands, this.setup.policy())}`
      : "";
    return { ...unverified(NOTES[noVerdict] + remedy, commands[0]), check: checks[0], noVerdict };
  }

  async #red(runs: CheckRun[], chasesAll: boolean): Promise<CheckOutcome> {
    const request = { prompt: this.turn.prompt, changed: this.calls.changed };
    const chased: { run: CheckRun; old: string[] }[] = [];
    for (const run of runs) {
      const failures = failuresIn(run.output);
      const known = chasesAll || coversAll(run, request) ? [] : await this.#baselines.failures(run.check);
      const old = outsideRequest(failures, known ?? [], request);
      if (old.length < failures.length) chased.push({ run, old });
    }
    const run = chased[0]?.run ?? runs[0]!;
    const { check, command } = run;
    if (!chased.length) return { run, check, receipt: { state: "red", command, note: FAILED_BEFORE } };
    const messages = chased.slice(0, 3).map(({ run, old }, _, shown) =>
      describeFailure(run, Math.floor(FEEDBACK_BYTES / shown.length)) +
      (old.length ? `\nThese failed before, so leave them: ${oneLine(old.join("; "), 300)}` : "")
    );
    return { run, check, receipt: { state: "red", command }, feedback: messages.join("\n\n") };
  }

  #line(check: ProjectCheck): string {
    const { root, cwd } = this.setup.workspace;
    return commandLine(check, root, cwd);
  }
}

function isProse(path: string): boolean {
  return PROSE.test(path) && !/(?:^|\/)fixtures?\//.test(path) && !isTestFile(path.replace(/[^/]*$/, ""));
}

function asOneLine(runs: readonly CheckRun[]): string {
  return runs.map(({ command }) => runs.length > 1 && command.startsWith("cd ") ? `(${command})` : command).join(
    " && ",
  );
}

function unverified(note: string, command?: string): CheckOutcome {
  return { receipt: { state: "unverified", command, note } };
}
