import type { Handover } from "../commands/command.ts";
import { asKolkError, KolkError } from "../protocol/errors.ts";
import type { Emit, TurnOutcome } from "../protocol/events.ts";
import type { Person } from "../protocol/person.ts";
import { checkSafeguards } from "../safety/safeguards.ts";
import type { Journal } from "./journal.ts";
import { offerPlan } from "./plan_offer.ts";
import type { Presence } from "./presence.ts";
import { RunningTurn } from "./running_turn.ts";
import type { SessionParts } from "./wiring.ts";

export interface TurnSurroundings {
  journal: Journal;
  presence: Presence | undefined;
  person: Person | undefined;
  maxCost: number | undefined;
}

export type TurnWish = Omit<Handover, "kind"> & { input?: string };

/** Runs a session's turns, one at a time. */
export class Turns {
  #running: RunningTurn | undefined;
  #done: Promise<TurnOutcome> | undefined;
  /** Ends what the newest turn still waits for: its offer to carry a plan out. */
  #offer = new AbortController();
  #isHeld = false;
  #spent = 0;
  #toldOfGaps = false;

  constructor(
    private readonly parts: SessionParts,
    private readonly emit: Emit,
    private readonly around: TurnSurroundings,
  ) {}

  get running(): RunningTurn | undefined {
    return this.#running;
  }

  /** A turn for planning ends on an offer, and this gives the user's answer. */
  async start(
    { plan: justThisOnce, ...said }: TurnWish,
  ): Promise<"go" | "more" | "later" | undefined> {
    const { state } = this.parts;
    if (this.#isHeld) throw new KolkError("A command is at work. Cancel it, or wait for its end.");
    if (this.#running) throw new KolkError("A turn is running. Steer it, cancel it, or wait for its end.");
    this.#offer.abort();
    const { signal } = this.#offer = new AbortController();
    const endsPlanning = justThisOnce && !state.dials.plan;
    if (endsPlanning) state.choose({ plan: true });
    const { plan } = state.dials;
    const { status } = await (this.#done = this.#runTurn(said));
    if (endsPlanning) state.choose({ plan: false });
    this.around.presence?.turnEnded();
    return plan && status === "ok" && !signal.aborted
      ? await offerPlan(this.around.person, this.emit, signal)
      : undefined;
  }

  async cancel(limit?: string): Promise<void> {
    this.#running?.cancel(limit);
    this.#offer.abort();
    await this.#done;
  }

  /** Runs work during which no turn may run. */
  async between<T>(work: () => T | Promise<T>): Promise<T> {
    if (this.#running || this.#isHeld) throw new KolkError("The model is at work. Cancel that, or wait for its end.");
    this.#isHeld = true;
    try {
      return await work();
    } finally {
      this.#isHeld = false;
    }
  }

  async #runTurn({ prompt: typed, input = "", shown = typed, terms = {} }: TurnWish): Promise<TurnOutcome> {
    const withInput = (words: string): string => input ? `${words}\n\n${input}` : words;
    const said = { prompt: withInput(typed), typed, shown: withInput(shown) };
    const { state, scrub, safekeeping, quotas, extensions } = this.parts;
    const turn = this.#running = new RunningTurn();
    const { mode, effort, tier } = state.dials;
    this.emit("turn.started", { prompt: said.shown, mode, effort, permission: tier });
    this.around.presence?.turnStarted();
    extensions.terms = terms;
    const outcome = await this.#carryOut(turn, said).catch((error) =>
      turn.signal.aborted ? turn.cancelled() : this.#fail(turn, error)
    );
    extensions.terms = {};
    for (const unsent of turn.steering) {
      this.emit("warning", { message: `The turn ended before this reached the model: ${unsent}`, unsent });
    }
    this.#spent += turn.usage.cost_usd;
    state.note(() => safekeeping.endTurn());
    state.note(() => quotas.save());
    state.finishTurn(turn.usage);
    this.#running = undefined;
    const data = { ...outcome, reason: outcome.reason && scrub(outcome.reason) };
    this.around.journal.add(
      { type: outcome.status === "interrupted" ? "turn.cancelled" : "turn.finished", data },
      turn.id,
    );
    return data;
  }

  async #carryOut(
    turn: RunningTurn,
    { prompt, typed, shown }: Record<"prompt" | "typed" | "shown", string>,
  ): Promise<TurnOutcome> {
    const { state, runner, safeguards, history, logs, models, shell, rules, safekeeping, extensions } = this.parts;
    const { maxCost = Infinity } = this.around;
    const { mode, effort, plan } = state.dials;
    rules.reload();
    const gaps = checkSafeguards(runner, safeguards());
    await shell.sandbox.verify();
    if (gaps && !this.#toldOfGaps) this.emit("warning", { message: gaps });
    this.#toldOfGaps = true;
    // Bad usage must not leave a session behind for -r to find.
    models.source();
    // Nor must a prompt that a hook blocks, which may hold a secret.
    const hooks = await extensions.hooks();
    const { block, context = [] } = await hooks?.prompt(shown, turn.signal) ?? {};
    if (block) this.around.journal.dropPrompt(turn.id);
    if (block) return turn.ended({ status: "stopped", result: "", reason: block });
    state.ensureStored(shown);
    state.show("running");
    await safekeeping.beginTurn(turn.id, shown, mode !== "chat" && !plan);
    const end = await runner.run({
      id: turn.id,
      prompt,
      typed,
      mode,
      effort,
      plan,
      history,
      hooks,
      context,
      isDialogue: () => extensions.terms.isDialogue ?? false,
      person: this.around.person,
      signal: turn.signal,
      emit: this.emit,
      log: logs.forTurn(turn.id),
      takeSteering: () => turn.steering.splice(0),
      skippable: () => turn.skippable(),
      overBudget: () => budgetReached(this.#spent + turn.usage.cost_usd, maxCost),
    });
    return turn.ended(end);
  }

  #fail(turn: RunningTurn, cause: unknown): TurnOutcome {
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
  return `The run has cost $${cost}, and --max-cost is $${maxCost}. Go on with 'kolk -r' and a higher one.`;
}
