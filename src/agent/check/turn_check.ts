import { mayExist } from "../../platform/files.ts";
import { join, relative } from "../../platform/paths.ts";
import type { Workspace } from "../../platform/workspace.ts";
import type { CheckReceipt } from "../../protocol/events.ts";
import type { Person } from "../../protocol/person.ts";
import { oneLine } from "../../protocol/text.ts";
import type { CheckMemory } from "../../store/project_checks.ts";
import type { CallResult } from "../../tools/pipeline/pipeline.ts";
import type { CallRunner, Ran } from "../call_runner.ts";
import { withoutTimings } from "../loop_guard.ts";
import type { Turn } from "../runner.ts";
import { failingPart, failureNames, isMissingRunner } from "./failures.ts";
import { outsideRequest } from "./known_failures.ts";
import { commandLine, findCheck, type ProjectCheck, sameCommand } from "./project_check.ts";

export interface CheckSetup {
  /** The `check` setting. */
  configured: string | false | undefined;
  workspace: Workspace;
  memory: CheckMemory;
  /** Whether the user has said yes to it in another way, for this turn. */
  isWanted?(): boolean;
}

/** A run of the check that came to a verdict. */
export interface CheckRun {
  check: ProjectCheck;
  /** From the working directory. */
  command: string;
  passed: boolean;
  /** With paths from the working directory. */
  output: string;
  seconds: number;
}

export interface Checked {
  receipt: CheckReceipt;
  /** What to tell the model, if there is something for it to fix. */
  complaint?: string;
  check?: ProjectCheck;
  /** Undefined without a verdict. */
  run?: CheckRun;
}

interface RunOptions {
  variables?: Record<string, string>;
  /** In seconds, in place of the effort's. */
  timeout?: number;
}

const ANSWERS = { keep: "Yes, and keep it", once: "Only this time", never: "No, and do not ask again" };
/** Every token of a complaint costs a local model time. */
const COMPLAINT_BYTES = 2400;
const OUTPUT_BYTES = 48_000;

/** Runs the project's check for one turn, as a `bash` call that the model does not see. */
export class TurnCheck {
  /** What the user has said in this turn, by command line, so that a second run does not ask again. */
  readonly #wanted = new Map<string, boolean>();
  readonly #known = new Map<string, string[]>();

  constructor(private readonly turn: Turn, private readonly calls: CallRunner, private readonly setup: CheckSetup) {}

  /** Checks the turn's changes, and reports the receipt. */
  async verify(given?: ProjectCheck): Promise<Checked> {
    const checked = await this.assess(given);
    this.turn.emit("check.finished", checked.receipt);
    return checked;
  }

  /** Without a `given` check, it takes the one for the turn's changes. */
  async assess(given?: ProjectCheck): Promise<Checked> {
    const { configured, workspace } = this.setup;
    if (configured === false) return unverified("the check is turned off");
    const check = given ?? await findCheck(configured, workspace, this.calls.changed);
    return check
      ? { ...await this.#assessBy(check), check }
      : unverified('no test command was found; name one as "check" in the settings');
  }

  /** The check for some paths from the working directory, before anything has changed. */
  checkNear(near: readonly string[]): Promise<ProjectCheck | undefined> {
    const { configured, workspace, workspace: { root, cwd } } = this.setup;
    const paths = near.filter((path) => mayExist(join(cwd, path)));
    const places = (paths.length ? paths : ["any"]).map((path) => relative(root, join(cwd, path)));
    return findCheck(configured, workspace, places);
  }

  /** Runs a check without a receipt. A string says why there is no verdict. */
  async run(check: ProjectCheck, { variables, timeout }: RunOptions = {}): Promise<CheckRun | string> {
    const { emit, log, signal } = this.turn;
    const { root, cwd } = this.setup.workspace;
    const [command, key] = [commandLine(check, root, cwd), commandLine(check, root, root)];
    if (!await this.#isWanted(check, key)) return "you declined it; /check forget lets kolk ask again";
    emit("check.started", { command });
    let started = performance.now();
    const skipped = this.turn.skippable();
    const result = await this.calls.runUnseen("bash", { command }, {
      signal: AbortSignal.any([signal, skipped]),
      person: this.#approvingOnce(key),
      outputLimit: OUTPUT_BYTES,
      variables,
      ...timeout && { shellSeconds: timeout },
      emit(type, data): void {
        // The wait for an approval is not the check's time.
        if (type === "tool.started") started = performance.now();
        emit(type, data);
      },
    });
    signal.throwIfAborted();
    const { exitCode, message: { text } } = result;
    if (exitCode === undefined) return skipped.aborted ? "you skipped it" : whyNoVerdict(result);
    const durationMs = Math.round(performance.now() - started);
    log("diagnostics", { iteration: this.calls.iteration, ok: exitCode === 0, durationMs });
    if (exitCode && check.detected && isMissingRunner(text)) {
      return "its program is not installed, or it found no tests";
    }
    const output = text.replaceAll(`file://${cwd}/`, "").replaceAll(`${cwd}/`, "");
    return { check, command, passed: exitCode === 0, output, seconds: durationMs / 1000 };
  }

  async #assessBy(check: ProjectCheck): Promise<Checked> {
    const { memory, workspace: { root, cwd } } = this.setup;
    const command = commandLine(check, root, cwd);
    const key = commandLine(check, root, root);
    if (!this.#known.has(key)) this.#known.set(key, this.#seenBeforeChanges(command) ?? memory.failures(root, key));

    const own = this.calls.ran.findLast(({ name, changed }) => name === "bash" || changed.length);
    const run = own && isRunOf(command, own) && own.exitCode === 0
      ? { check, command, passed: true, output: own.text, seconds: 0 }
      : await this.run(check);
    if (typeof run === "string") return unverified(run, command);

    const failures = run.passed ? [] : failuresIn(run.output);
    memory.noteFailures(root, key, failures);
    return { run, ...run.passed ? { receipt: { state: "green", command } } : this.#red(run, failures, key) };
  }

  /** What the model's own run of the check showed, if it made one before it changed anything. */
  #seenBeforeChanges(command: string): string[] | undefined {
    const { ran } = this.calls;
    const before = ran.slice(0, ran.findIndex((call) => call.changed.length && !isRunOf(command, call)));
    const run = before.findLast((call) => isRunOf(command, call) && call.exitCode !== undefined);
    return run && (run.exitCode ? failuresIn(run.text) : []);
  }

  async #isWanted({ detected }: ProjectCheck, key: string): Promise<boolean> {
    const { person, signal } = this.turn;
    const { memory, workspace: { root } } = this.setup;
    const settled = this.#wanted.get(key) ?? (detected ? memory.kept(root, key) : true);
    if (settled !== undefined || !person || this.setup.isWanted?.()) return settled ?? true;
    const question = `Run \`${key}\` to check the changes, now and after later turns in this project?`;
    const answer = await person.choose(question, Object.values(ANSWERS), signal);
    if (answer === ANSWERS.keep || answer === ANSWERS.never) memory.keep(root, key, answer === ANSWERS.keep);
    const wanted = answer === ANSWERS.keep || answer === ANSWERS.once;
    this.#wanted.set(key, wanted);
    return wanted;
  }

  #approvingOnce(key: string): Person | undefined {
    const { person } = this.turn;
    return person && {
      choose: (...asked) => person.choose(...asked),
      askSecret: (...asked) => person.askSecret(...asked),
      approve: async (...asked) => {
        const answer = this.#wanted.get(key) ? { decision: "allow" as const } : await person.approve(...asked);
        this.#wanted.set(key, answer.decision === "allow");
        return answer;
      },
    };
  }

  #red(run: CheckRun, failures: string[], key: string): Checked {
    const [{ command }, known] = [run, this.#known.get(key) ?? []];
    const old = outsideRequest(failures, known, { prompt: this.turn.prompt, changed: this.calls.changed });
    if (old.length === failures.length) {
      return { receipt: { state: "red", command, note: FAILED_BEFORE } };
    }
    const leave = old.length ? `\nThese failed before, so leave them: ${oneLine(old.join("; "), 300)}` : "";
    return {
      receipt: { state: "red", command },
      complaint: `${describeFailure(run)}${leave}`,
    };
  }
}

/** The part of a red run that a model needs. */
export function describeFailure({ command, output }: CheckRun, bytes = COMPLAINT_BYTES): string {
  return `\`${command}\` fails:\n${failingPart(output, bytes)}`;
}

function unverified(note: string, command?: string): Checked {
  return { receipt: { state: "unverified", command, note } };
}

function isRunOf(command: string, { name, args }: Ran): boolean {
  return name === "bash" && sameCommand(String(args.command), command);
}

/** Output of an unknown form counts as one failure, which is the same only if all of it is. */
function failuresIn(output: string): string[] {
  const names = failureNames(output);
  return names.length ? names : [withoutTimings(failingPart(output, COMPLAINT_BYTES))];
}

export const NEEDS_APPROVAL = "it needs approval, and nobody could be asked; allow it with --allow";
export const TIMED_OUT = "it did not end in time; a higher --effort gives it longer";
export const FAILED_BEFORE = "it failed in the same way before this turn";

function whyNoVerdict({ status, neededApproval }: CallResult): string {
  if (neededApproval) return NEEDS_APPROVAL;
  return status === "refused" ? "it was not allowed" : TIMED_OUT;
}
