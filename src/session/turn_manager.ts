import { loopRunner } from "../agent/loop.ts";
import { READ_ONLY_INSTRUCTIONS } from "../agent/read_only.ts";
import { compose, type Turn, type TurnMiddleware, type TurnRunner } from "../agent/turn.ts";
import { TurnState } from "../agent/turn_state.ts";
import type { VendorRunners } from "../agent/vendor_cli/vendor_runner.ts";
import { mayDelegate, orchestrationSettings } from "../config/orchestration.ts";
import { isComplex } from "../orchestration/complexity.ts";
import type { Mode } from "../protocol/choices.ts";
import { asKolkError, KolkError, SessionBusyError, turnIsRunning } from "../protocol/errors.ts";
import type { TurnOutcome } from "../protocol/events.ts";
import { withoutSagaWord } from "../protocol/slash.ts";
import type { Model } from "../providers/model.ts";
import { checkSafeguards, type Safeguard } from "../safety/safeguards.ts";
import { maskInstructions } from "../safety/secrets/typed_secrets.ts";
import { budgetReached, noPriceFor, refuseUnenforceable } from "./budget.ts";
import type { TurnCommand } from "./commands/command.ts";
import type { Continuity } from "./continuity/continuity.ts";
import type { EventLog } from "./event_log.ts";
import type { InteractiveStatus } from "./interactive_status.ts";
import { addedInstructions } from "./run_options.ts";
import type { SessionServices } from "./services.ts";

export type TurnRequest = Omit<TurnCommand, "kind"> & {
  /** What was piped in. */
  input?: string;
  /** The id of a failed turn that this one continues. */
  continues?: string;
  /** A model for this turn only. */
  model?: string;
};

/** The prompt as the model gets it, its typed part, the form that the user is shown, and that form unmasked. */
type PromptTexts = Record<"prompt" | "typed" | "shown" | "raw", string>;

const PLAN_ANSWERS = { go: "Carry it out", more: "Keep planning", later: "Not now" } as const;

/** Takes each prompt to its receipt, one turn at a time. The work in between is done by a runner, inside middleware. */
export class TurnManager {
  #running: TurnState | undefined;
  #done: Promise<TurnOutcome> | undefined;
  /** Ends the offer to carry out the latest turn's plan. */
  #offer = new AbortController();
  #isHeld = false;
  #spent = 0;
  #vendors: VendorRunners | undefined;
  readonly #afterTurn: (() => void)[] = [];
  readonly #warnedOf = new Set<string>();

  constructor(
    private readonly services: SessionServices,
    private readonly events: EventLog,
    private readonly continuity: Continuity,
    private readonly status: InteractiveStatus | undefined,
  ) {}

  get running(): TurnState | undefined {
    return this.#running;
  }

  get isBusy(): boolean {
    return this.#running !== undefined || this.#isHeld;
  }

  /** In US dollars, including the running turn. */
  get spent(): number {
    return this.#spent + (this.#running?.usage.cost_usd ?? 0);
  }

  /** Runs a turn for the user. After a planning turn, it offers to carry out the plan and returns the answer. */
  async start({ plan: plansOnce, ...request }: TurnRequest): Promise<keyof typeof PLAN_ANSWERS | undefined> {
    const { state } = this.services;
    if (this.#isHeld) throw new SessionBusyError("A command is running. Cancel it, or wait for it to finish.");
    if (this.#running) throw turnIsRunning();
    this.#offer.abort();
    const { signal } = this.#offer = new AbortController();
    const endsPlanning = plansOnce && !state.settings.plan;
    if (endsPlanning) state.choose({ plan: true });
    const plan = state.settings.plan && !request.terms?.isReadOnly;
    const { status } = await this.run(request);
    if (endsPlanning) state.choose({ plan: false });
    // A one-shot session keeps its prompt as its title, so that scripts can find it.
    state.updateTitle(this.status ? 1 : 2);
    this.status?.turnEnded();
    return plan && status === "ok" && !signal.aborted ? await this.#offerPlan(signal) : undefined;
  }

  /** Never rejects: whatever goes wrong is the outcome. */
  run(request: TurnRequest): Promise<TurnOutcome> {
    return this.#done = this.#run(request);
  }

  async cancel(limit?: string): Promise<void> {
    this.#running?.cancel(limit);
    this.#offer.abort();
    await this.#done;
  }

  /** Runs work during which no turn may run. */
  async between<T>(work: () => T | Promise<T>): Promise<T> {
    if (this.isBusy) throw new KolkError("A turn is running. Cancel it, or wait for it to finish.");
    this.#isHeld = true;
    try {
      return await work();
    } finally {
      this.#isHeld = false;
    }
  }

  afterTurn(change: () => void): void {
    if (this.#running) this.#afterTurn.push(change);
    else change();
  }

  async #run(request: TurnRequest): Promise<TurnOutcome> {
    const { state, store, scrub, undo, quotas, models, logs, notice, warn, session: { emit } } = this.services;
    const { resumption, fallback, tries, model, terms } = request;
    const texts = this.#maskSecrets(request);
    const turn = this.#running = new TurnState(state.settings.mode, { model, ...terms });
    const { tier: permission, mode: chosen } = state.settings;
    const mode = tries || terms?.isReadOnly ? chosen : this.#modeFor(request.prompt, turn.id);
    turn.mode = tries ? "code" : mode;
    const { effort } = resumption?.pause ?? state.settings;
    emit("turn.started", { prompt: texts.shown, mode, effort, permission, ...resumption && { continued: true } });
    if (mode !== chosen) notice("This request has several parts, so it runs in agent mode.");
    this.status?.turnStarted();

    const outcome = await this.#work(turn, texts, request, mode)
      .catch((error) => turn.signal.aborted ? turn.cancelled() : this.#fail(turn, error));

    await models.releaseRetired();
    models.reviewToolUse();
    if (turn.unpricedModel && models.last?.isHosted && store.isFirstNotice(`no price for ${turn.unpricedModel}`)) {
      warn(`The cost is shown as $0, and no budget applies. ${noPriceFor(turn.unpricedModel)}`);
    }
    for (const unsent of turn.steering) {
      emit("warning", { message: `The turn ended before this reached the model: ${unsent}`, unsent });
    }
    await undo.endTurn();
    if (fallback) await fallback.settle();
    state.tryWrite(() => quotas.save());
    state.finishTurn(turn.usage);
    logs.flush();
    this.#spent += turn.usage.cost_usd;
    this.#running = undefined;
    for (const change of this.#afterTurn.splice(0)) state.tryWrite(change);
    const data = { ...outcome, reason: outcome.reason && scrub(outcome.reason) };
    this.events.add({ type: outcome.status === "interrupted" ? "turn.cancelled" : "turn.finished", data }, turn.id);
    return data;
  }

  async #work(running: TurnState, texts: PromptTexts, request: TurnRequest, mode: Mode): Promise<TurnOutcome> {
    const { state, history, logs, models, shell, rules, undo, extensions, context, scrub, places } = this.services;
    const { init: { subagent, options }, session: { emit, user } } = this.services;
    const { prompt, typed, shown, raw } = texts;
    const { resumption, fallback, continues, tries, enclosed } = request;
    const { signal } = running;
    const { isReadOnly } = running;
    const plan = state.settings.plan || isReadOnly;
    // A continued turn keeps its id in the history, so that one /undo reverts all of it.
    const { turn: id, effort } = resumption?.pause ?? { ...state.settings, turn: continues ?? running.id };
    const prompter = user();
    rules.reload();
    await Promise.all([shell.sandbox.verify(), extensions.refresh()]);

    // Nothing is stored before the server address is validated and the hooks have passed the prompt. Bad usage must not
    // leave a session for -r to find, and a blocked prompt may contain a secret.
    models.source();
    const attached = enclosed
      ? (await import("../context/prompt_attachments.ts")).toAttachments(enclosed, scrub, emit)
      : [];
    const hooks = await extensions.hooks();
    const { block, context: fromHooks = [] } = !resumption && await hooks?.prompt(raw, signal) || {};
    if (block) this.events.dropPrompt(running.id);
    if (block) return running.ended({ status: "stopped", result: "", reason: block });
    state.ensureStored(shown);
    state.setActivity("running");
    const changesFiles = mode === "code" && !plan && !subagent && !tries;
    const checkpoint = resumption || continues ? undefined : shown;
    await undo.beginTurn(id, checkpoint, changesFiles, {
      plan: plan && !isReadOnly,
      piped: prompt.length - typed.length,
    });
    // In a fresh worktree, git would only report that it is clean.
    if (places.root === (places.project ?? places.root)) context.beginTurn();

    const turn: Turn = {
      id,
      prompt,
      typed,
      continued: continues !== undefined,
      model: () => models.model(signal, prompter),
      mode,
      effort,
      plan,
      readOnlyInstruction: READ_ONLY_INSTRUCTIONS[subagent || isReadOnly ? "report" : "plan"],
      history,
      hooks,
      context: [...fromHooks, ...attached],
      user: prompter,
      signal,
      emit,
      log: logs.forTurn(running.id),
      state: running,
      overBudget: () =>
        subagent ? subagent.options.overBudget() : budgetReached(this.spent, options.maxCost, running.unpricedModel),
    };
    let runner = loopRunner(this.services);
    const withModel: TurnMiddleware = async (turn, next) => {
      const model = turn.model();
      runner = await this.#runnerFor(model);
      if (models.current) refuseUnenforceable(options.maxCost, models.current);
      const isVendor = models.current?.vendor !== undefined;
      // A vendor CLI has a system prompt of its own.
      const texts = [maskInstructions(typed, isVendor), isVendor && addedInstructions(options)];
      return await next({
        ...turn,
        model: () => model,
        context: [...turn.context, ...texts.flatMap((text) => text ? { kind: "file", text } as const : [])],
      });
    };
    // A subagent's parent decides where it continues after a limit.
    const withFailover = subagent
      ? this.continuity.withoutFailover
      : this.continuity.withFailover({ turn: id, prompt, shown, effort, plan }, resumption, fallback);
    const { outer, inner } = await this.#optionalMiddleware(texts, request, mode);
    if (options.outputSchema) {
      inner.unshift(
        (await import("../agent/structured_answer.ts")).withStructuredAnswer(options.outputSchema, this.services),
      );
    }
    const run = compose([...outer, withFailover, withModel, ...inner], (turn) => runner.run(turn));
    return running.ended(await run(turn));
  }

  /** Sagas and subagents are loaded only for the turns that use them. `outer` goes around the failover. */
  async #optionalMiddleware(
    { typed, shown }: PromptTexts,
    { tries, resumption, terms }: TurnRequest,
    mode: Mode,
  ): Promise<Record<"outer" | "inner", TurnMiddleware[]>> {
    const { services } = this;
    const [outer, inner]: [TurnMiddleware[], TurnMiddleware[]] = [[], []];
    if (services.init.subagent) return { outer, inner };
    // Only the user's own words can start a saga, not a skill's text or piped input.
    if (!tries && [typed, shown].every((text) => withoutSagaWord(text) !== undefined)) {
      inner.push((await import("../orchestration/saga/wake.ts")).withSaga(services, resumption !== undefined));
    }
    if (tries || mayDelegate(mode, services.settings)) {
      const subagents = new (await import("./subagents.ts")).Subagents(services, tries);
      outer.push(subagents.withOrchestratorModel);
      inner.push(subagents.withSubagents);
    }
    // A chapter and an attempt are small already.
    if (!inner.length && mode === "code" && services.features.has("steps") && !terms?.isReadOnly && isComplex(typed)) {
      inner.push((await import("../orchestration/stepwise_turn.ts")).inSteps(services));
    }
    if (!outer.length) inner.push(this.#withSubagentsIfUseful);
    return { outer, inner };
  }

  /** Whether the model is large is known only once it is connected, and a failover may change that. */
  readonly #withSubagentsIfUseful: TurnMiddleware = async (turn, next) => {
    const { services } = this;
    if (!services.mayDelegate(turn.mode)) return await next(turn);
    return await new (await import("./subagents.ts")).Subagents(services, undefined).withSubagents(turn, next);
  };

  /** With no model, kolk's own loop runs: it stores the prompt and reports the failure. */
  async #runnerFor(model: Promise<Model>): Promise<TurnRunner> {
    const { services, services: { models, warn } } = this;
    const vendor = await model.then(() => models.current?.vendor, () => undefined);
    if (!vendor) return loopRunner(services);
    const { VendorRunners } = await import("../agent/vendor_cli/vendor_runner.ts");
    const runner = (this.#vendors ??= new VendorRunners(services)).for(vendor);
    const warning = checkSafeguards(runner, this.#safeguards());
    if (warning && !this.#warnedOf.has(warning)) warn(warning);
    if (warning) this.#warnedOf.add(warning);
    return runner;
  }

  /** What the flags and settings rely on the runner to enforce. */
  #safeguards(): Safeguard[] {
    const { settings, state: { settings: { sandbox, plan } }, init, rules, extensions } = this.services;
    const wanted: Record<Safeguard, boolean> = {
      floor: true,
      scrubber: true,
      plan: plan || this.#running?.isReadOnly === true,
      rules: (init.subagent?.rules ?? rules.all).some(({ effect }) => effect === "deny"),
      hooks: extensions.hasHooks,
      quotas: settings.security?.rateLimits?.enabled !== false,
      sandbox,
    };
    return (Object.keys(wanted) as Safeguard[]).filter((safeguard) => wanted[safeguard]);
  }

  /** With `autoOrchestrate`, a complex request in code mode runs in agent mode. */
  #modeFor(typed: string, turn: string): Mode {
    const { state: { settings: { mode } }, settings, logs, init } = this.services;
    const { autoOrchestrate, enabled = true } = orchestrationSettings(settings);
    if (mode !== "code" || !autoOrchestrate || !enabled || init.subagent) return mode;
    const accepted = isComplex(typed);
    logs.forTurn(turn)("planner_decision", { via: "auto", accepted });
    return accepted ? "agent" : mode;
  }

  /** Only the user's own prompt hook sees the secrets in a prompt, because it may be there to look for them. */
  #maskSecrets({ prompt, shown = prompt, input = "" }: TurnRequest): PromptTexts {
    const { secrets, scrub, init } = this.services;
    if (!init.subagent) secrets.files.searchInBackground();
    if (input) secrets.files.finishSearch();
    const join = (words: string, piped: string): string => piped ? `${words}\n\n${piped}` : words;
    const [typed, piped] = [secrets.maskTyped(prompt), scrub(input)];
    return { prompt: join(typed, piped), typed, shown: join(secrets.maskTyped(shown), piped), raw: join(shown, input) };
  }

  async #offerPlan(signal: AbortSignal): Promise<keyof typeof PLAN_ANSWERS> {
    const user = this.services.session.user();
    if (!user) this.services.warn(`Nothing was changed. To carry out the plan: kolk -r -p "/plan go"`);
    const answer = await user?.choose("Carry out this plan?", Object.values(PLAN_ANSWERS), signal).catch(() => null);
    return answer === PLAN_ANSWERS.go ? "go" : answer === PLAN_ANSWERS.more ? "more" : "later";
  }

  #fail(turn: TurnState, cause: unknown): TurnOutcome {
    turn.error = cause;
    const { kind, message } = asKolkError(cause);
    if (cause instanceof Error && !(cause instanceof KolkError)) this.services.logs.mirror(cause.stack ?? message);
    this.services.session.emit("error", { kind, message });
    return turn.failed(message);
  }
}
