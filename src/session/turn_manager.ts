import type { TurnResult, TurnRunner, Workflow } from "../agent/turn.ts";
import type { TurnCommand } from "../commands/command.ts";
import type { SubagentOptions } from "../orchestration/parts.ts";
import type { Mode } from "../protocol/choices.ts";
import type { PromptAttachment } from "../protocol/commands.ts";
import { asKolkError, KolkError, SessionBusyError, turnIsRunning } from "../protocol/errors.ts";
import type { Emit, TurnOutcome } from "../protocol/events.ts";
import type { UserPrompter } from "../protocol/user_prompter.ts";
import { withoutSagaWord } from "../protocol/saga_word.ts";
import type { Model } from "../providers/model.ts";
import { checkSafeguards } from "../safety/safeguards.ts";
import { adviceOnMasks } from "../safety/secrets/typed_secrets.ts";
import type { Continuity } from "./continuity/continuity.ts";
import type { EventLog } from "./event_log.ts";
import type { SessionServices } from "./parts.ts";
import { offerPlan } from "./plan_offer.ts";
import type { InteractiveStatus } from "./interactive_status.ts";
import { RunningTurn } from "./running_turn.ts";

export interface TurnSurroundings {
  journal: EventLog;
  continuity: Continuity;
  presence: InteractiveStatus | undefined;
  person(): UserPrompter | undefined;
  maxCost: number | undefined;
  /** Set for a subagent. */
  post: SubagentOptions | undefined;
}

export type TurnRequest = Omit<TurnCommand, "kind"> & {
  input?: string;
  enclosed?: PromptAttachment[];
  /** The id of a turn that failed, and is to go on. */
  goesOn?: string;
};

type Said = Record<"prompt" | "typed" | "shown" | "raw", string>;

const ONLY_REPORT = "Only read, and change nothing.";

const plainly: Workflow = (turn, runner) => runner.run(turn);

/** Runs a session's turns, one at a time. */
export class TurnManager {
  #running: RunningTurn | undefined;
  #done: Promise<TurnOutcome> | undefined;
  /** Ends what the newest turn still waits for: its offer to carry a plan out. */
  #offer = new AbortController();
  #isHeld = false;
  #spent = 0;
  readonly #toldOfGaps = new Set<string>();

  constructor(
    private readonly parts: SessionServices,
    private readonly emit: Emit,
    private readonly around: TurnSurroundings,
  ) {}

  get running(): RunningTurn | undefined {
    return this.#running;
  }

  get isBusy(): boolean {
    return this.#running !== undefined || this.#isHeld;
  }

  /** In US dollars, the running turn included. */
  get spent(): number {
    return this.#spent + (this.#running?.usage.cost_usd ?? 0);
  }

  /** For a subagent, whose turn nothing else competes with or follows. */
  runAlone(wish: TurnRequest): Promise<TurnOutcome> {
    return this.#done = this.#runTurn(wish);
  }

  /** A turn for planning ends on an offer, and this gives the user's answer. */
  async start(
    { plan: justThisOnce, ...said }: TurnRequest,
  ): Promise<"go" | "more" | "later" | undefined> {
    const { state } = this.parts;
    if (this.#isHeld) throw new SessionBusyError("A command is at work. Cancel it, or wait for its end.");
    if (this.#running) throw turnIsRunning();
    this.#offer.abort();
    const { signal } = this.#offer = new AbortController();
    const endsPlanning = justThisOnce && !state.settings.plan;
    if (endsPlanning) state.choose({ plan: true });
    const { plan } = state.settings;
    const { status } = await (this.#done = this.#runTurn(said));
    if (endsPlanning) state.choose({ plan: false });
    // A script finds its one turn again by the very prompt.
    state.earnTitle(this.around.presence ? 1 : 2);
    this.around.presence?.turnEnded();
    return plan && status === "ok" && !signal.aborted
      ? await offerPlan(this.around.person(), this.emit, signal)
      : undefined;
  }

  async cancel(limit?: string): Promise<void> {
    this.#running?.cancel(limit);
    this.#offer.abort();
    await this.#done;
  }

  /** Runs work during which no turn may run. */
  async between<T>(work: () => T | Promise<T>): Promise<T> {
    if (this.isBusy) throw new KolkError("The model is at work. Cancel that, or wait for its end.");
    this.#isHeld = true;
    try {
      return await work();
    } finally {
      this.#isHeld = false;
    }
  }

  async #runTurn({ prompt: typed, input = "", shown = typed, terms = {}, ...how }: TurnRequest): Promise<TurnOutcome> {
    const said = this.#masked(typed, shown, input);
    const { state, scrub, undo, quotas, extensions, models, agency, logs } = this.parts;
    const { resumption, fallback } = how;
    const turn = this.#running = new RunningTurn();
    const { tier } = state.settings;
    const mode = agency && !how.tries ? await agency.modeFor(typed, logs.forTurn(turn.id)) : state.settings.mode;
    const { effort } = resumption?.pause ?? state.settings;
    this.emit("turn.started", {
      prompt: said.shown,
      mode,
      effort,
      permission: tier,
      ...resumption && { continued: true },
    });
    if (mode !== state.settings.mode) {
      this.emit("notice", { message: "This request has several parts, so it runs in agent mode." });
    }
    this.around.presence?.turnStarted();
    extensions.terms = terms;
    const outcome = await this.#carryOut(turn, said, { ...how, mode }).catch((error) =>
      turn.signal.aborted ? turn.cancelled() : this.#fail(turn, error)
    );
    extensions.terms = {};
    await models.releaseRetired();
    for (const unsent of turn.steering) {
      this.emit("warning", { message: `The turn ended before this reached the model: ${unsent}`, unsent });
    }
    this.#spent += turn.usage.cost_usd;
    await undo.endTurn();
    if (fallback) await fallback.settle();
    state.note(() => quotas.save());
    state.finishTurn(turn.usage);
    logs.flush();
    this.#running = undefined;
    const data = { ...outcome, reason: outcome.reason && scrub(outcome.reason) };
    this.around.journal.add(
      { type: outcome.status === "interrupted" ? "turn.cancelled" : "turn.finished", data },
      turn.id,
    );
    return data;
  }

  /** Nothing after this sees a secret of the prompt, except the user's own hook, which may be there to look for one. */
  #masked(typed: string, shown: string, input: string): Said {
    const { secrets, scrub } = this.parts;
    if (!this.around.post) secrets.files.searchInBackground();
    if (input) secrets.files.finishSearch();
    const join = (words: string, piped: string): string => piped ? `${words}\n\n${piped}` : words;
    const [words, piped] = [secrets.maskTyped(typed), scrub(input)];
    return {
      prompt: join(words, piped),
      typed: words,
      shown: join(secrets.maskTyped(shown), piped),
      raw: join(shown, input),
    };
  }

  async #carryOut(
    turn: RunningTurn,
    { prompt, typed, shown, raw }: Said,
    { resumption, fallback, goesOn, tries, mode, enclosed }: Omit<TurnRequest, "prompt"> & { mode: Mode },
  ): Promise<TurnOutcome> {
    const { state, history, logs, models, shell, rules, undo, extensions, recall, agency } = this.parts;
    const { maxCost = Infinity, continuity, post } = this.around;
    const person = this.around.person();
    const { signal } = turn;
    const { plan } = state.settings;
    // A turn that goes on keeps its id in the history, so that one undo takes back all of it.
    const { turn: id, effort } = resumption?.pause ?? { ...state.settings, turn: goesOn ?? turn.id };
    rules.reload();
    await shell.sandbox.verify();
    // Bad usage must not leave a session behind for -r to find.
    models.source();
    const given = enclosed
      ? (await import("../context/prompt_attachments.ts")).attach(enclosed, this.parts.scrub, this.emit)
      : [];
    // Nor must a prompt that a hook blocks, which may hold a secret.
    const hooks = await extensions.hooks();
    const { block, context = [] } = !resumption && await hooks?.prompt(raw, signal) || {};
    if (block) this.around.journal.dropPrompt(turn.id);
    if (block) return turn.ended({ status: "stopped", result: "", reason: block });
    state.ensureStored(shown);
    state.show("running");
    const manner = { plan, piped: prompt.length - typed.length };
    const changesHere = mode === "code" && !plan && !post && !tries;
    await undo.beginTurn(id, resumption || goesOn ? undefined : shown, changesHere, manner);
    const { root, project = root } = this.parts.policy().places;
    // git would say of a fresh worktree only that it is clean.
    if (root === project) recall.beginTurn();
    const overBudget = (): string | undefined => post ? post.overBudget() : budgetReached(this.spent, maxCost);
    // What a skill's text says, or what was piped in, is not the user's word.
    const isSaga = !post && !tries && [typed, shown].every((text) => withoutSagaWord(text) !== undefined);
    const workflow = isSaga ? await this.parts.saga(turn, resumption !== undefined) : plainly;
    const attempt = async (continued: boolean): Promise<TurnResult> => {
      const model = models.model(signal, person);
      const plain = await this.#runnerFor(model);
      const runner = agency?.around(plain, tries) ?? plain;
      const advice = adviceOnMasks(typed, models.current?.vendor !== undefined);
      return await workflow({
        id,
        prompt,
        typed,
        continued,
        model: () => model,
        mode,
        effort,
        plan,
        readingOrder: post && ONLY_REPORT,
        history,
        hooks,
        context: [...context, ...given, ...advice ? [{ kind: "file", text: advice } as const] : []],
        isDialogue: () => extensions.terms.isDialogue ?? false,
        person,
        signal,
        emit: this.emit,
        log: logs.forTurn(turn.id),
        takeSteering: () => turn.steering.splice(0),
        skippable: () => turn.skippable(),
        forgetChanges: (paths) => turn.forgetChanges(paths),
        overBudget,
      }, runner);
    };
    const kept = { turn: id, prompt, shown, effort, plan };
    // A subagent's run decides where it goes on.
    if (!agency) return turn.ended(await continuity.runOnce(() => attempt(goesOn !== undefined), signal));
    const seeThrough = (): Promise<TurnResult> =>
      continuity.run({ kept, resumption, signal, attempt, overBudget, fallback });
    return turn.ended(await agency.during(tries ? "code" : mode, signal, seeThrough));
  }

  /** With no model it is kolk's own, which stores the prompt and reports the failure. */
  async #runnerFor(model: Promise<Model>): Promise<TurnRunner> {
    const { models, runnerFor, safeguards } = this.parts;
    const runner = await runnerFor(await model.then(() => models.current, () => undefined));
    const gaps = checkSafeguards(runner, safeguards());
    if (gaps && !this.#toldOfGaps.has(gaps)) this.emit("warning", { message: gaps });
    if (gaps) this.#toldOfGaps.add(gaps);
    return runner;
  }

  #fail(turn: RunningTurn, cause: unknown): TurnOutcome {
    turn.error = cause;
    const { kind, message } = asKolkError(cause);
    if (cause instanceof Error && !(cause instanceof KolkError)) this.parts.logs.mirror(cause.stack ?? message);
    this.emit("error", { kind, message });
    return turn.failed(message);
  }
}

/** A model that costs nothing never reaches a budget, not even one of zero. */
function budgetReached(spent: number, maxCost: number): string | undefined {
  if (!spent || spent < maxCost) return undefined;
  const cost = spent.toFixed(4);
  return `The run has cost $${cost}, and --max-cost is $${maxCost}. The turn is kept: go on with 'kolk -r -p /resume' and a higher one.`;
}
