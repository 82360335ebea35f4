import { CallRunner } from "../../agent/call_runner.ts";
import { CheckSuite } from "../../agent/check/check_suite.ts";
import { failingPart } from "../../agent/check/failures.ts";
import { checkHere, commandLine, type ProjectCheck } from "../../agent/check/project_check.ts";
import type { Turn } from "../../agent/turn.ts";
import { usageError } from "../../protocol/errors.ts";
import type { CheckReceipt, EventBody } from "../../protocol/events.ts";
import type { Decision, UserPrompter } from "../../protocol/user_prompter.ts";
import type { Change } from "../../store/snapshots/change.ts";
import type { SagaServices } from "./services.ts";

export interface CheckVerdict extends CheckReceipt {
  /** The part of a failing check's output that shows the failure. */
  failure: string;
  /** Set if there is no verdict because a program that the check needs is missing. */
  cannotStart?: boolean;
}

const FAILURE_BYTES = 1200;
/** A shell exits with these if a command is missing or not executable. */
const CANNOT_START = [126, 127];

/** Runs the project's tests before a chapter is committed, and observes the runs that the chapter starts itself. */
export class ChapterCheck {
  readonly artifacts: string[] = [];
  #running: { changes: number } | undefined;
  #output: { text: string; exitCode?: number } = { text: "" };
  #last: { verdict: CheckVerdict; changes: number } | undefined;

  constructor(private readonly services: SagaServices, private readonly changes: () => Change[]) {}

  /** The check is chosen before the work, so that a chapter cannot substitute an easier one. */
  async choose(): Promise<ProjectCheck> {
    const { configured, workspace } = this.services.check;
    const check = await checkHere(configured, workspace);
    if (check) return check;
    const lack = configured === false ? "the check is turned off" : "no test command was found";
    throw usageError(`A saga commits only what passes the tests, but ${lack}. Set "check" in the settings.`);
  }

  onEvent({ type, data }: EventBody): void {
    if (type === "check.started") this.#running = { changes: this.changes().length };
    if (type === "check.finished") this.#last = { verdict: this.#verdictOf(data), changes: this.changes().length };
    if (type !== "tool.finished") return;
    this.#last = undefined;
    this.#output = { text: this.#running ? data.output : "", exitCode: this.#running && data.exit_code };
    if (this.#running) this.#recordArtifacts(this.#running.changes);
    this.#running = undefined;
  }

  /** Discards the cached result, because the next run sees different files. */
  forget(): void {
    this.#last = undefined;
  }

  /** Runs the check, unless nothing has changed since its last run. The turn's events must reach `onEvent`. */
  async verify(turn: Turn, check: ProjectCheck): Promise<CheckVerdict> {
    const { pipeline, check: setup } = this.services;
    const last = this.#last?.changes === this.changes().length ? this.#last.verdict : undefined;
    const command = commandLine(check, setup.workspace.root, setup.workspace.cwd);
    if (last && (last.command === command || last.state === "red")) return last;
    return this.#verdictOf((await new CheckSuite(turn, new CallRunner(turn, pipeline), setup).verify(check)).receipt);
  }

  #verdictOf(receipt: CheckReceipt): CheckVerdict {
    const { text, exitCode = 0 } = this.#output;
    if (receipt.state !== "red") return { ...receipt, failure: "" };
    return CANNOT_START.includes(exitCode)
      ? {
        ...receipt,
        state: "unverified",
        note: "a required program cannot be started",
        failure: "",
        cannotStart: true,
      }
      : { ...receipt, failure: failingPart(text, FAILURE_BYTES) };
  }

  #recordArtifacts(since: number): void {
    const paths = this.changes().map(({ path }) => path);
    const earlier = new Set(paths.slice(0, since));
    for (const path of paths.slice(since)) if (!earlier.has(path)) this.artifacts.push(path);
  }
}

/** Replays the user's answers about the check, which runs several times in a wake. */
export class RememberedAnswers implements UserPrompter {
  readonly #approved = new Set<string>();
  readonly #chosen = new Map<string, string>();
  #isRecording = false;

  constructor(private readonly user: UserPrompter) {}

  /** Only answers given during `work` are replayed. */
  async recording<T>(work: () => Promise<T>): Promise<T> {
    this.#isRecording = true;
    return await work().finally(() => this.#isRecording = false);
  }

  async approve(...[request, signal]: Parameters<UserPrompter["approve"]>): Promise<Decision> {
    const call = JSON.stringify([request.tool, request.view]);
    if (this.#approved.has(call)) return { decision: "allow" };
    const answer = await this.user.approve(request, signal);
    if (this.#isRecording && answer.decision === "allow") this.#approved.add(call);
    return answer;
  }

  async choose(question: string, options: string[], signal: AbortSignal): Promise<string | null> {
    const answer = this.#chosen.get(question) ?? await this.user.choose(question, options, signal);
    if (this.#isRecording && answer !== null) this.#chosen.set(question, answer);
    return answer;
  }

  askSecret(question: string, signal: AbortSignal): Promise<string | null> {
    return this.user.askSecret(question, signal);
  }
}

export function describeVerdict({ state, command, note }: CheckVerdict): string {
  return state === "red" ? `\`${command}\` failed.` : `\`${command}\` could not be verified: ${note}.`;
}
