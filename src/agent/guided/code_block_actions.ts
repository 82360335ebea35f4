import type { RawCall } from "../../providers/model.ts";
import { listed } from "../../util/text.ts";
import type { ActionFormat } from "../actions.ts";
import type { ParsedReply } from "../parsed_reply.ts";
import { Diagnoser } from "../check/diagnosis.ts";
import { RETRY_TEMPERATURE } from "../check/progress.ts";
import type { AgentServices } from "../services.ts";
import { REMEDIES, type Stall } from "../stalls.ts";
import type { Turn } from "../turn.ts";
import type { FollowUp } from "../turn_ending.ts";
import { AttemptVerifier } from "./attempt_verifier.ts";
import { GuidedPrompter } from "./guided_prompter.ts";
import { GuidedSearch } from "./guided_search.ts";
import { IntentClassifier } from "./intent_classifier.ts";
import { readSteps, type Step } from "./reply_parser.ts";
import { Savepoint } from "./savepoint.ts";
import { type GuidedRun, SourceSelector } from "./source_selector.ts";
import { callFor, interpret, type Interpretation } from "./steps_to_calls.ts";
import { isProposal } from "./target_files.ts";

const CHANGING = ["write", "edit"];
const READING = ["read", "list", "glob", "grep", "symbols"];
const SAME_CODE = "Your code was the same as the file's. If the user asks for a fix, there is a bug. " +
  "Name an input that makes the code fail, then write the code with that fixed.";
const ANSWER_IN_WORDS = "Change nothing. Answer in words.";
const TRIED = "That change was tried, and it failed. Write a different one.";
const NOT_APPLIED = "Nothing in this reply was applied or run because the request was treated as a question. " +
  "To apply it, ask for the change.";

/**
 * The action format of guided mode, for a model too small to use tools: kolk finds the code, and the model edits it.
 */
export class CodeBlockActions implements ActionFormat {
  readonly verifier: AttemptVerifier;
  readonly #prompter: GuidedPrompter;
  readonly #search: GuidedSearch;
  readonly #intent: IntentClassifier;
  readonly #source: SourceSelector;
  readonly #savepoint: Savepoint;
  readonly #tried = new Set<string>();
  /** How many calls had run before the model's newest reply. */
  #ranBefore = 0;
  #wantsAction: boolean | undefined;
  /** Why parts of the newest reply with code were not applied. */
  #objections: string[] = [];
  #hasRepeatedObjections = false;

  constructor(private readonly turn: Turn, private readonly services: AgentServices, private readonly run: GuidedRun) {
    const { model, prefix, calls, files } = run;
    const { check, tracker, clock: { sleep } } = services;
    const intent = this.#intent = new IntentClassifier(turn, { model, prefix, sleep });
    const source = this.#source = new SourceSelector(turn, services, run, intent);
    this.#savepoint = calls.observer = new Savepoint(tracker, sleep);
    const attempts = this.verifier = new AttemptVerifier(turn, calls, check, this.#savepoint, intent);
    const hints = (): string => `${intent.text}\n${listed(calls.changed)}`.trim();
    const diagnoser = new Diagnoser(services, {
      runner: () => attempts.runner(),
      hints,
      signal: turn.signal,
      emit: turn.emit,
    });
    this.#prompter = new GuidedPrompter(turn, { intent, source, attempts, files, calls, diagnoser });
    this.#search = new GuidedSearch(turn, services, { model, calls, files, verifier: attempts, diagnoser, intent });
  }

  async begin(): Promise<ParsedReply | undefined> {
    await this.#prompter.checkFirst();
    return await this.#search.beforeRequest() ?? void await this.#prompter.begin();
  }

  async lastResort(): Promise<ParsedReply | undefined> {
    const isWanted = this.#wantsAction ?? this.verifier.lastFailure?.reverted;
    return isWanted && !this.run.calls.unapproved.size ? await this.#search.run() : undefined;
  }

  temperature(isRetry: boolean): number | undefined {
    return isRetry || this.verifier.lastFailure?.reverted ? RETRY_TEMPERATURE : undefined;
  }

  /** The stalled reply stays out of the history, because a small model would copy it. */
  correct(stall: Stall, reply: ParsedReply | undefined): void {
    const { nudge } = REMEDIES[stall === "announced" ? "unusable" : stall];
    this.turn.history.appendPrompt(this.turn.id, reply?.objection ?? nudge);
  }

  followUp({ objection, steering = objection, attached }: FollowUp): Promise<void> {
    if (steering && objection === undefined) this.#search.reset();
    return steering ? this.#prompter.steer(steering, attached) : this.#prompter.retry();
  }

  /** Adds the calls that the reply's code blocks stand for, or an objection. */
  async parse(reply: ParsedReply): Promise<ParsedReply> {
    const { calls: { ran } } = this.run;
    this.#ranBefore = ran.length;
    // In plan mode, the pipeline refuses a call that would change something.
    if (reply.calls.length ? this.turn.plan : !reply.text.trim()) return reply;
    const steps = reply.calls.length ? [] : readSteps(reply.text, reply.cutOff);
    const own = [...reply.calls, ...steps.flatMap(callFor)];
    const looks = await this.#onlyReading(own);
    const withCalls = (calls: RawCall[]): ParsedReply =>
      reply.calls.length
        ? { ...reply, calls }
        : { ...reply, calls, cutOff: false, unclear: false, unfinished: reply.cutOff };
    const acts = looks.length < Math.max(steps.length, own.length);
    if (!acts && (looks.length || this.#hasActed() || reply.cutOff)) return looks.length ? withCalls(looks) : reply;

    this.#intent.setReply(reply.text);
    this.#wantsAction = await this.#intent.wantsAction(
      acts && steps.length > 0 && steps.every(({ kind }) => kind === "run"),
    );
    if (this.#wantsAction === false) {
      if (looks.length < own.length || await this.#proposesChange(steps)) this.#tellNotApplied();
      if (looks.length) return withCalls(looks);
      return { ...reply, calls: [], unclear: false, ...!reply.text.trim() && { objection: ANSWER_IN_WORDS } };
    }
    if (reply.calls.length) return reply;
    const { calls, texts } = acts ? await this.#interpret(steps) : { calls: [], texts: new Map<string, string>() };
    // While the check is red, code is tried in a copy first. The search also stands in for a model that writes none.
    const isSearchable = calls.length
      ? calls.every(({ name }) => CHANGING.includes(name))
      : this.#wantsAction && !isQuestion(reply.text);
    const searched = isSearchable
      ? await this.#search.run(texts) ?? await this.#search.withReproduction(texts)
      : undefined;
    if (searched) {
      this.#objections = [];
      return { ...searched, text: [reply.text, searched.text].filter(Boolean).join("\n\n"), usage: reply.usage };
    }
    return calls.length ? withCalls(calls) : { ...reply, objection: await this.#objectionTo(reply.text, acts) };
  }

  /** The work is complete once every change has been applied, unless part of the reply was rejected or cut off. */
  isComplete({ unfinished }: ParsedReply): boolean {
    const landed = this.run.calls.ran.slice(this.#ranBefore).every(({ name, ok, facts }) =>
      CHANGING.includes(name) && ok && !facts?.syntaxError
    );
    if (!this.#objections.length || this.#hasRepeatedObjections) return landed && !unfinished;
    this.#hasRepeatedObjections = true;
    this.turn.history.appendPrompt(this.turn.id, `The rest was not applied. ${this.#objections.join("\n")}`);
    return false;
  }

  /** Returns why the turn has failed if it made no change for the check to judge, or only part of one. */
  whyNotDone(answer: string): string | undefined {
    const { lastFailure, failure, advice, hasTurnedGreen } = this.verifier;
    const [objection] = this.#objections;
    if (this.run.calls.changed.length) {
      return objection && !this.verifier.isGreen && !failure
        ? `Part of the change was not applied. ${objection}`
        : undefined;
    }
    if (lastFailure?.reverted) return failure;
    if (this.#wantsAction === false || hasTurnedGreen) return undefined;
    if (lastFailure?.run) return `Nothing was changed, and \`${lastFailure.run.command}\` still fails. ${advice}`;
    const asksBack = this.turn.user !== undefined && isQuestion(answer);
    if (asksBack || this.#hasActed() || !(this.#wantsAction || objection)) return undefined;
    return `Nothing was changed: the model wrote no change that could be applied. ${advice}`;
  }

  async #interpret(steps: readonly Step[]): Promise<Pick<Interpretation, "calls" | "texts">> {
    const { turn: { signal, emit }, run: { files, calls: { ran } } } = this;
    const { calls, texts, objections, notices } = await interpret(steps, {
      intent: this.#intent,
      files,
      paths: await files.paths(signal),
      visible: this.#source.visible,
      created: new Set(ran.filter(({ facts }) => facts?.createdFile).map(({ args }) => String(args.path))),
      quotedTests: this.#prompter.quotedTests,
      isRed: this.verifier.lastFailure?.isCurrent ?? false,
      signal,
    });
    notices.forEach((message) => emit("notice", { message }));
    objections.forEach((why) => emit("warning", { message: `Not applied: ${why}` }));
    this.#objections = objections;
    const changes = JSON.stringify(calls.filter(({ name }) => CHANGING.includes(name)));
    if (changes === "[]") return { calls, texts };
    if (this.verifier.lastFailure?.reverted && this.#tried.has(changes)) {
      this.#objections = [TRIED];
      return { calls: [], texts: new Map() };
    }
    this.#tried.add(changes);
    await this.#savepoint.waitForNextSecond(
      this.#source.visible.paths.map((path) => this.services.resolver.resolve(path)),
    );
    return { calls, texts };
  }

  /** Returns what to tell a model whose reply changed nothing, or undefined if no change is expected. */
  async #objectionTo(reply: string, hasCode: boolean): Promise<string | undefined> {
    const refusal = hasCode && this.#objections.length ? this.#objections.join("\n") : undefined;
    if (this.#hasActed()) return refusal;
    const isOwed = this.#wantsAction ?? (hasCode || this.verifier.lastFailure !== undefined);
    if (!isOwed) return undefined;
    const further = await this.#prompter.lookFurther();
    if (further) return further;
    // A block that failed to merge may have had the right idea. After any other reply, the next suspect is tried.
    const fix = this.#prompter.fixInstruction(!refusal || refusal === TRIED);
    if (fix) return [refusal ?? (hasCode && "Your code was the same as the file's."), fix].filter(Boolean).join("\n");
    return refusal ?? (isQuestion(reply) ? undefined : hasCode ? SAME_CODE : REMEDIES.unusable.nudge);
  }

  async #proposesChange(steps: readonly Step[]): Promise<boolean> {
    const seen = this.#source.visible.paths.map((path) => ({ path, text: this.run.files.text(path) ?? "" }));
    const proposals = steps.map((step) =>
      step.kind === "block" ? isProposal(step, seen) : step.kind === "rename" || step.kind === "delete"
    );
    return (await Promise.all(proposals)).includes(true);
  }

  #tellNotApplied(): void {
    const { plan, state, emit } = this.turn;
    if (!plan && !state.isDialogue) emit("notice", { message: NOT_APPLIED });
  }

  #hasActed(): boolean {
    return this.run.calls.ran.slice(this.#prompter.briefedAfter).some(({ name }) =>
      name === "bash" || CHANGING.includes(name)
    );
  }

  async #onlyReading(calls: readonly RawCall[]): Promise<RawCall[]> {
    if (!calls.length) return [];
    const { onlyReads } = await import("../../safety/shell/read_only.ts");
    const { pipeline, shell: { sandbox: { places } } } = this.services;
    return calls.filter((call) =>
      pipeline.repair({ calls: [call], cutOff: false }, () => false).every(({ name, args }) =>
        name === "bash" ? onlyReads(String(args.command), places) : READING.includes(name)
      )
    );
  }
}

function isQuestion(reply: string): boolean {
  return /[?？]$/.test(reply.trimEnd());
}
