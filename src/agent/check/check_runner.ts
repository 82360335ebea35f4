import type { Workspace } from "../../platform/workspace.ts";
import type { CheckReceipt } from "../../protocol/events.ts";
import type { Emit } from "../../protocol/events.ts";
import type { UserPrompter } from "../../protocol/user_prompter.ts";
import type { Policy } from "../../safety/policy.ts";
import { wouldAllow } from "../../safety/rule_suggestions.ts";
import { parseRule } from "../../safety/rules.ts";
import type { Scrub } from "../../safety/scrubber.ts";
import { parseCommandLine } from "../../safety/shell/parser.ts";
import type { Change } from "../../store/snapshots/change.ts";
import type { CheckMemory } from "../../store/project_checks.ts";
import type { EditOptions } from "../../tools/files/rewrite_file.ts";
import { quoteWord } from "../../util/text.ts";
import type { Sleep } from "../../util/time.ts";
import type { CallRunner } from "../call_runner.ts";
import type { Turn } from "../turn.ts";
import type { ChangeTracker } from "../undo/change_tracker.ts";
import { isMissingRunner } from "./failures.ts";
import { commandLine, type ProjectCheck } from "./project_check.ts";

export interface CheckSetup {
  /** The `check` setting. */
  configured: string | false | undefined;
  workspace: Workspace;
  memory: CheckMemory;
  policy(): Policy;
  tracker: Pick<ChangeTracker, "changes" | "original" | "without">;
  /** The changes to tests that the last turn failed for. The next one must not pass by them either. */
  rejectedTests: { load(): Change[]; save(changes: Change[]): void };
  review: EditOptions["review"];
  isHidden(path: string): boolean;
  scrub: Scrub;
  sleep: Sleep;
}

/** A run of the check that came to a verdict. */
export interface CheckRun {
  check: ProjectCheck;
  /** Relative to the working directory. */
  command: string;
  passed: boolean;
  /** Its paths are relative to the working directory. */
  output: string;
  seconds: number;
}

/** Why a run produced no verdict. */
export type NoVerdict = "declined" | "skipped" | "refused" | "missing" | "needs_approval" | "timeout";

export interface CheckOutcome {
  receipt: CheckReceipt;
  /** What to tell the model, if there is something for it to fix. */
  feedback?: string;
  /** Why the turn has failed, where the receipt's note does not say enough. */
  reason?: string;
  check?: ProjectCheck;
  run?: CheckRun;
  noVerdict?: NoVerdict;
  /** The check fails because the user asked for a failing test. */
  isRequested?: boolean;
}

interface RunOptions {
  variables?: Record<string, string>;
  /** In seconds, in place of the effort's. */
  timeout?: number;
  /** A baseline run says nothing about the turn's work, so it emits no events. */
  isBaseline?: boolean;
  /** Whether the check could start before the turn. If it no longer can, the turn has broken it. */
  ranBefore?(): Promise<boolean>;
}

const ANSWERS = { keep: "Yes, and keep it", once: "Only this time", never: "No, and do not ask again" };
const OUTPUT_BYTES = 48_000;

/** Runs checks for one turn, with the user's consent, as `bash` calls that the model does not see. */
export class CheckRunner {
  /** What the user has said in this turn, by command line, so that a second run does not ask again. */
  readonly #wanted = new Map<string, boolean>();

  constructor(private readonly turn: Turn, private readonly calls: CallRunner, private readonly setup: CheckSetup) {}

  async run(
    check: ProjectCheck,
    { variables, timeout, isBaseline, ranBefore }: RunOptions = {},
  ): Promise<CheckRun | NoVerdict> {
    const { log, signal } = this.turn;
    const { memory, policy, workspace: { root, cwd } } = this.setup;
    const [command, key] = [commandLine(check, root, cwd), commandLine(check, root, root)];
    if (!await this.#isWanted(check, key)) return "declined";
    const isKept = check.detected && memory.kept(root, key);
    const grants = [CHANGE_DIRECTORY, ...isKept ? await rulesForCheck(command, policy()) : []];
    const emit: Emit = isBaseline ? () => {} : this.turn.emit;
    emit("check.started", { command });
    let started = performance.now();
    const skipped = this.turn.state.skippable();
    const { exitCode, status, neededApproval, message: { text } } = await this.calls.runInternal("bash", { command }, {
      signal: AbortSignal.any([signal, skipped]),
      user: this.#approvingOnce(key),
      grants: grants.map((rule) => parseRule(`allow ${rule}`, "kept")),
      outputLimit: OUTPUT_BYTES,
      // Python would take its bytecode for current after an edit of the same size within the same second.
      variables: { PYTHONDONTWRITEBYTECODE: "1", ...variables },
      ...timeout && { shellSeconds: timeout },
      emit(type, data): void {
        // The wait for an approval is not the check's time.
        if (type === "tool.started") started = performance.now();
        emit(type, data);
      },
    });
    signal.throwIfAborted();
    if (exitCode === undefined) {
      return skipped.aborted
        ? "skipped"
        : neededApproval
        ? "needs_approval"
        : status === "refused"
        ? status
        : "timeout";
    }
    const durationMs = Math.round(performance.now() - started);
    if (!isBaseline) log("diagnostics", { iteration: this.calls.iteration, ok: exitCode === 0, durationMs });
    if (exitCode && check.detected && isMissingRunner(text) && !await ranBefore?.()) return "missing";
    return { check, command, passed: exitCode === 0, output: relativeTo(cwd, text), seconds: durationMs / 1000 };
  }

  async #isWanted({ detected }: ProjectCheck, key: string): Promise<boolean> {
    const { user, signal } = this.turn;
    const { memory, workspace: { root } } = this.setup;
    const settled = this.#wanted.get(key) ?? (detected ? memory.kept(root, key) : true);
    if (settled !== undefined || !user || this.turn.state.wantsCheck) return settled ?? true;
    const question = `Run \`${key}\` to check the changes, now and after later turns in this project?`;
    const answer = await user.choose(question, Object.values(ANSWERS), signal);
    if (answer === ANSWERS.keep || answer === ANSWERS.never) memory.keep(root, key, answer === ANSWERS.keep);
    const wanted = answer === ANSWERS.keep || answer === ANSWERS.once;
    this.#wanted.set(key, wanted);
    return wanted;
  }

  #approvingOnce(key: string): UserPrompter | undefined {
    const { user } = this.turn;
    return user && {
      choose: (...asked) => user.choose(...asked),
      askSecret: (...asked) => user.askSecret(...asked),
      approve: async (...asked) => {
        const answer = this.#wanted.get(key) ? { decision: "allow" as const } : await user.approve(...asked);
        this.#wanted.set(key, answer.decision === "allow");
        return answer;
      },
    };
  }
}

export function reportCheck({ emit, state: { candidates } }: Turn, receipt: CheckReceipt): void {
  emit("check.finished", candidates ? { ...receipt, candidates } : receipt);
}

export function relativeTo(cwd: string, output: string): string {
  return output.replaceAll(`file://${cwd}/`, "").replaceAll(`${cwd}/`, "");
}

/** kolk itself adds the `cd` to a package, so `bash(npm test)` allows the tests of every package. */
export const CHANGE_DIRECTORY = "bash(cd *)";

/** Returns the fewest exact rules, such as `bash(npm test)`, that allow a check. Empty if no rule would. */
export async function rulesForCheck(command: string, policy: Policy): Promise<string[]> {
  const suffices = (rules: string[]): Promise<boolean> =>
    wouldAllow(
      [CHANGE_DIRECTORY, ...rules].map((rule) => `allow ${rule}`),
      "bash",
      { kind: "command", command },
      policy,
    );
  const steps = parseCommandLine(command, policy.places).steps.flatMap(({ spellings: [written] }) => written || []);
  let rules = [...new Set(steps.map((step) => `bash(${step})`))];
  if (!await suffices(rules)) return [];
  for (const rule of [...rules]) {
    const others = rules.filter((other) => other !== rule);
    if (await suffices(others)) rules = others;
  }
  return rules;
}

/** What to add to kolk's command line so that all of these checks run. */
export async function flagsAllowing(commands: readonly string[], policy: Policy): Promise<string> {
  const needed = await Promise.all(commands.map((command) => rulesForCheck(command, policy)));
  if (needed.some((rules) => !rules.length)) return "-P full-auto";
  return [...new Set(needed.flat())].map((rule) => `--allow ${quoteWord(rule)}`).join(" ");
}
