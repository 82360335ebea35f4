import { pathsIn } from "../../context/locate/path_finder.ts";
import type { Excerpt } from "../../context/locate/types.ts";
import type { Attachment } from "../../protocol/messages.ts";
import type { ProjectFiles } from "../../tools/files/project_files.ts";
import type { CallRunner } from "../call_runner.ts";
import type { CheckRun } from "../check/check_runner.ts";
import { type Diagnoser, failureReport } from "../check/diagnosis.ts";
import { describeFailure } from "../check/failures.ts";
import { messagesTokens } from "../compaction/token_counts.ts";
import type { Turn } from "../turn.ts";
import type { AttemptVerifier } from "./attempt_verifier.ts";
import { isNamed } from "./file_names.ts";
import {
  changeInstruction,
  citesFailure,
  fixInstruction,
  regressionInstruction,
  taskInstruction,
} from "./instructions.ts";
import type { IntentClassifier } from "./intent_classifier.ts";
import type { Located, SourceSelector } from "./source_selector.ts";

interface GuidedPrompterDeps {
  intent: IntentClassifier;
  source: SourceSelector;
  attempts: AttemptVerifier;
  files: ProjectFiles;
  calls: CallRunner;
  diagnoser: Diagnoser;
}

interface Briefing {
  instruction: string;
  excerpts: Excerpt[];
}

interface FailureBriefing extends Located {
  report: string;
  /** The files of the tests that the report quotes. */
  tests: string[];
  attempt: number;
}

/** This is small because the failing tests are quoted too, and a CPU takes six seconds to read a kilobyte. */
const FAILURE_BYTES = 1000;

/** Builds the prompt for each attempt of a guided model: the source, the failure, and what to write. */
export class GuidedPrompter {
  /** How many calls had run at the last briefing. */
  briefedAfter = 0;
  #hasRunCheck = false;
  #current: FailureBriefing | undefined;
  /** Attempts at the same red run differ only in their last words, so that the server has the rest cached. */
  readonly #diagnoses = new Map<CheckRun, FailureBriefing>();

  constructor(private readonly turn: Turn, private readonly deps: GuidedPrompterDeps) {}

  /** Runs the check first if the request seems to be about a failure. */
  async checkFirst(): Promise<void> {
    const { plan, state } = this.turn;
    if (!plan && !state.isDialogue && citesFailure(this.deps.intent.text)) await this.#redAtStart();
  }

  /** Shows the model what it would have had to ask for first. */
  async begin(): Promise<void> {
    await this.#brief(await this.#forLastFailure() ?? await this.#forRequest());
  }

  /** Passes on what the user or a Stop hook has added. */
  async steer(words: string, attached: Attachment[] = []): Promise<void> {
    this.deps.intent.amend(words);
    await this.#brief(await this.#forLastFailure() ?? await this.#forRequest(), words, attached);
  }

  /** Sends the model back after a red check. */
  async retry(): Promise<void> {
    this.#dropFailedAttempt();
    await this.begin();
  }

  /** The files of the failing tests that the model has been quoted. */
  get quotedTests(): string[] {
    return this.#current?.tests ?? [];
  }

  /** Returns the instruction for fixing a failed check, aimed at the same suspect or at the next. */
  fixInstruction(movesOn: boolean): string | undefined {
    const current = this.#current;
    if (current && movesOn) current.attempt++;
    return current && fixInstruction(current.suspects, current.attempt, current.excerpts.length > 0);
  }

  /**
   * Searches again for a request that matched no source. It may be vague, or be about failing tests in any language.
   */
  async lookFurther(): Promise<string | undefined> {
    if (this.#hasRunCheck || this.deps.source.visible.paths.length) return undefined;
    const red = await this.#redAtStart();
    const { instruction, excerpts } = red ? await this.#forFailure(red) : await this.#forRequest(true);
    await this.deps.source.show(excerpts);
    return red ? instruction : excerpts.length ? changeInstruction(excerpts.map(({ path }) => path)) : undefined;
  }

  #redAtStart(): Promise<CheckRun | undefined> {
    this.#hasRunCheck = true;
    return this.deps.attempts.runInitialCheck(pathsIn(this.deps.intent.text));
  }

  async #forRequest(evenIfWeak = false): Promise<Briefing> {
    const { text } = this.deps.intent;
    const { excerpts } = await this.deps.source.locate(this.turn.state.searchText ?? text, evenIfWeak);
    if (this.turn.plan || this.turn.state.isDialogue) return { instruction: "", excerpts };
    const shown = [...new Set([...excerpts.map(({ path }) => path), ...this.deps.source.visible.paths])];
    const exists = (written: string): boolean =>
      this.deps.files.exists(written) || shown.some((path) => isNamed(path, written));
    return { instruction: taskInstruction(text, shown, exists), excerpts };
  }

  async #forLastFailure(): Promise<Briefing | undefined> {
    this.#current = undefined;
    const { lastFailure } = this.deps.attempts;
    if (!lastFailure) return undefined;
    if (lastFailure.run && lastFailure.isCurrent) return await this.#forFailure(lastFailure.run);
    const { excerpts } = await this.deps.source.locate(this.deps.intent.text, true);
    const failure = lastFailure.run
      ? describeFailure(lastFailure.run, FAILURE_BYTES)
      : "the tests did not finish in time.";
    return { instruction: regressionInstruction(failure, excerpts.map(({ path }) => path)), excerpts };
  }

  async #forFailure(run: CheckRun): Promise<Briefing> {
    const diagnosis = this.#diagnoses.get(run) ?? await this.#diagnose(run);
    this.#diagnoses.set(run, diagnosis);
    this.#current = diagnosis;
    return { instruction: `${diagnosis.report}\n\n${this.fixInstruction(true)}`, excerpts: diagnosis.excerpts };
  }

  async #diagnose(run: CheckRun): Promise<FailureBriefing> {
    const { diagnoser, source, intent } = this.deps;
    const diagnosis = await diagnoser.diagnose(run);
    const located = await source.select(diagnosis.ranking, intent.text);
    const tests = diagnosis.tests.map(({ path }) => path);
    return { ...located, report: failureReport(diagnosis, describeFailure(run, FAILURE_BYTES)), tests, attempt: -1 };
  }

  async #brief({ instruction, excerpts }: Briefing, steering = "", attached: Attachment[] = []): Promise<void> {
    const { id, history } = this.turn;
    const told = [steering, instruction].filter(Boolean).join("\n\n");
    if (told) history.appendPrompt(id, told, attached, steering);
    this.briefedAfter = this.deps.calls.ran.length;
    await this.deps.source.show(excerpts);
  }

  /** A small model that can see its failed attempt repeats it, and confuses the old and new versions of a file. */
  #dropFailedAttempt(): void {
    const { id, history, emit, prompt } = this.turn;
    // The model must not forget what the user added, or a command that it ran.
    if (this.deps.intent.text !== prompt || this.deps.calls.ran.some(({ name }) => name === "bash")) return;
    const tokens_before = Math.round(messagesTokens(history.messages));
    history.truncateToPrompt(id, prompt);
    const tokens_after = Math.round(messagesTokens(history.messages));
    emit("context.compacted", { kind: "auto", tokens_before, tokens_after, gave_up: "the last attempt" });
  }
}
