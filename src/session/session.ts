import type { Dials, Handover } from "../commands/command.ts";
import type { SessionCommand } from "../protocol/commands.ts";
import { asKolkError, KolkError, usageError } from "../protocol/errors.ts";
import type { Emit, EventBody, TurnOutcome } from "../protocol/events.ts";
import type { Person } from "../protocol/person.ts";
import { parseSlash } from "../protocol/slash.ts";
import { checkSafeguards } from "../safety/safeguards.ts";
import type { Listener, SessionClient, SessionReader } from "./client.ts";
import { watchInbox } from "./inbox.ts";
import { closeAbandonedTurn, Journal } from "./journal.ts";
import { offerPlan } from "./plan_offer.ts";
import { Presence } from "./presence.ts";
import { Prompts } from "./prompts.ts";
import { RunningTurn } from "./running_turn.ts";
import { type Ingredients, type SessionParts, wire } from "./wiring.ts";

const LISTING_MS = 10_000;

/** A session that this process owns: it takes commands and emits events. */
export class Session implements SessionClient {
  readonly id: string;
  readonly #parts: SessionParts;
  readonly #journal: Journal;
  readonly #prompts: Prompts;
  readonly #presence: Presence | undefined;
  /** The slash commands that are running. */
  readonly #commands = new Map<AbortController, Promise<unknown>>();
  readonly #stopInbox: () => void;
  #turn: RunningTurn | undefined;
  #turnDone: Promise<TurnOutcome> | undefined;
  #planOffer: AbortController | undefined;
  #closed: Promise<void> | undefined;
  #heldByCommand = false;
  #spent = 0;
  #toldOfGaps = false;

  constructor(private readonly ingredients: Ingredients) {
    const { store, configuration: { workspace, warnings }, options, resumed } = ingredients;
    const { state, logs } = this.#parts = wire(ingredients, (message) => this.#emit("warning", { message }));
    this.id = state.id;
    if (resumed) closeAbandonedTurn(store, this.id);
    this.#journal = new Journal(store, this.id, () => state.stored);
    this.#prompts = new Prompts(this.#emit, (what) => {
      state.show(what !== null ? "waiting" : this.#turn ? "running" : "idle", what);
    });
    this.#presence = options.interactive ? new Presence(store, this.#parts, this.#emit) : undefined;
    this.#stopInbox = watchInbox(store, this.id, (command) => this.#take(command, true));
    state.show("idle");

    this.#emit("session.started", { cwd: workspace.cwd, project: workspace.root, resumed: resumed !== undefined });
    for (const message of warnings) this.#emit("warning", { message });
    if (options.debug) {
      this.subscribe((event) => logs.debug(event));
      this.#emit("warning", { message: `The debug log is ${logs.debugPath}. It holds the whole conversation.` });
    }
  }

  subscribe(listener: Listener): () => void {
    return this.#journal.subscribe(listener);
  }

  send(command: SessionCommand): Promise<void> {
    return this.#take(command, false);
  }

  async reader(): Promise<SessionReader> {
    const { store, configuration: { workspace } } = this.ingredients;
    const paths = async (): Promise<string[]> => (await this.#parts.files()).paths(AbortSignal.timeout(LISTING_MS));
    return (await import("./reader.ts")).readerFor(store, { id: this.id, project: workspace.root }, paths);
  }

  /** A `relayed` command came from another process. */
  async #take({ type, data }: SessionCommand, relayed: boolean): Promise<void> {
    if (this.#closed) throw new KolkError(`Session ${this.id} is closed. Resume it first.`);
    switch (type) {
      case "turn.steer":
      case "turn.start":
        if (parseSlash(data.prompt)) return await this.#runCommand(data.prompt, relayed);
        if (type === "turn.steer" && this.#turn) return void this.#turn.steering.push(data.prompt);
        return await this.#start(data);
      case "turn.cancel":
        return await this.#cancel(data.limit);
      case "session.prepare":
        return await this.#presence?.prepare(data.warm ?? false);
      case "check.skip":
        return this.#turn?.skipCheck();
      case "command.run":
        return await this.#runCommand(data.line, relayed, data.id);
      case "permission.resolve":
        return this.#prompts.resolve(data.id, data);
      case "question.answer":
        return this.#prompts.answer(data.id, data.answer);
    }
  }

  close(): Promise<void> {
    return this.#closed ??= (async () => {
      const { shell, state, logs, safekeeping } = this.#parts;
      this.#stopInbox();
      this.#presence?.close();
      await this.#cancel();
      await Promise.all([shell.close(), safekeeping.close()]);
      this.#emit("session.ended", {});
      logs.close();
      state.tidyStore();
      state.release();
    })();
  }

  readonly #emit: Emit = (type, data) => {
    // A server's error may quote the key that it was sent.
    const clean = "message" in data ? { ...data, message: this.#parts.scrub(data.message) } : data;
    const body = { type, data: clean } as EventBody;
    this.#turn?.note(body);
    this.#journal.add(body, this.#turn?.id ?? null);
  };

  async #cancel(limit?: string): Promise<void> {
    this.#turn?.cancel(limit);
    this.#planOffer?.abort();
    for (const command of this.#commands.keys()) command.abort();
    await Promise.all([this.#turnDone, ...this.#commands.values()]);
  }

  async #runCommand(line: string, relayed: boolean, id?: string): Promise<void> {
    const abort = new AbortController();
    const refuseIfRelayed = (): void => {
      if (relayed) {
        throw usageError("Only the kolk that has a session open can change its permissions or start a turn.");
      }
    };
    const turn = (dials: Partial<Dials>): void => {
      if (dials.tier || dials.sandbox === false || dials.plan === false) refuseIfRelayed();
      this.#parts.state.choose(dials);
      if (relayed) this.#emit("warning", { message: `Another process ran this here: ${line}` });
    };
    const done = import("./slash.ts").then(async ({ runSlashCommand }) => {
      const { next, ...data } = await runSlashCommand(line, this.ingredients, this.#parts, {
        turn,
        refuseIfRelayed,
        signal: abort.signal,
        // The person here did not give a relayed command, and its sender cannot answer.
        person: relayed ? undefined : this.#person,
        emit: this.#emit,
        betweenTurns: (work) => this.#betweenTurns(work),
      });
      this.#presence?.report();
      this.#journal.add({ type: "command.finished", data: { id, ...data } }, null);
      return next;
    }).finally(() => this.#commands.delete(abort));
    this.#commands.set(abort, done);
    const next = await done;
    if (next && !abort.signal.aborted) await this.#start(next);
  }

  get #person(): Person | undefined {
    return this.ingredients.options.attended ? this.#prompts : undefined;
  }

  /** Runs a turn. One for planning ends on the offer to carry the plan out. */
  async #start({ prompt, plan: justThisOnce }: Pick<Handover, "prompt" | "plan">): Promise<void> {
    const { state } = this.#parts;
    if (this.#heldByCommand) throw new KolkError("A command is at work. Cancel it, or wait for its end.");
    if (this.#turn) throw new KolkError("A turn is running. Steer it, cancel it, or wait for its end.");
    this.#planOffer?.abort();
    const endsPlanning = justThisOnce && !state.dials.plan;
    if (endsPlanning) state.choose({ plan: true });
    const { plan } = state.dials;
    const { status } = await (this.#turnDone = this.#runTurn(prompt));
    if (endsPlanning) state.choose({ plan: false });
    this.#presence?.turnEnded();
    if (!plan || status !== "ok" || this.#closed) return;

    const answer = await offerPlan(this.#person, this.#emit, (this.#planOffer = new AbortController()).signal);
    if (answer === "more") await this.#runCommand("/plan on", false);
    if (answer === "go") await this.#runCommand("/plan go", false);
  }

  async #betweenTurns<T>(work: () => Promise<T>): Promise<T> {
    if (this.#turn || this.#heldByCommand) {
      throw new KolkError("The model is at work. Cancel that, or wait for its end.");
    }
    this.#heldByCommand = true;
    try {
      return await work();
    } finally {
      this.#heldByCommand = false;
    }
  }

  async #runTurn(prompt: string): Promise<TurnOutcome> {
    const { state, scrub, safekeeping, quotas } = this.#parts;
    const turn = this.#turn = new RunningTurn();
    const { mode, effort, tier } = state.dials;
    this.#emit("turn.started", { prompt, mode, effort, permission: tier });
    this.#presence?.turnStarted();
    const outcome = await this.#carryOut(turn, prompt).catch((error) =>
      turn.signal.aborted ? turn.cancelled() : this.#fail(turn, error)
    );
    for (const unsent of turn.steering) {
      this.#emit("warning", { message: `The turn ended before this reached the model: ${unsent}`, unsent });
    }
    this.#spent += turn.usage.cost_usd;
    state.note(() => safekeeping.endTurn());
    state.note(() => quotas.save());
    state.finishTurn(turn.usage);
    this.#turn = undefined;
    const data = { ...outcome, reason: outcome.reason && scrub(outcome.reason) };
    this.#journal.add({ type: outcome.status === "interrupted" ? "turn.cancelled" : "turn.finished", data }, turn.id);
    return data;
  }

  async #carryOut(turn: RunningTurn, prompt: string): Promise<TurnOutcome> {
    const { state, runner, safeguards, history, logs, models, shell, rules, safekeeping } = this.#parts;
    const { maxCost = Infinity } = this.ingredients.options;
    const { mode, effort, plan } = state.dials;
    rules.reload();
    const gaps = checkSafeguards(runner, safeguards());
    await shell.sandbox.verify();
    if (gaps && !this.#toldOfGaps) this.#emit("warning", { message: gaps });
    this.#toldOfGaps = true;
    // Bad usage must not leave a session behind for -r to find.
    models.source();
    state.ensureStored(prompt);
    state.show("running");
    await safekeeping.beginTurn(turn.id, prompt, mode !== "chat" && !plan);
    const end = await runner.run({
      id: turn.id,
      prompt,
      mode,
      effort,
      plan,
      history,
      person: this.#person,
      signal: turn.signal,
      emit: this.#emit,
      log: logs.forTurn(turn.id),
      takeSteering: () => turn.steering.splice(0),
      skippable: () => turn.skippable(),
      overBudget: () => budgetReached(this.#spent + turn.usage.cost_usd, maxCost),
    });
    return turn.ended(end);
  }

  #fail(turn: RunningTurn, cause: unknown): TurnOutcome {
    const { kind, message } = asKolkError(cause);
    if (cause instanceof Error && !(cause instanceof KolkError)) this.#parts.logs.mirror(cause.stack ?? message);
    this.#emit("error", { kind, message });
    return turn.failed(message);
  }
}

/** A model that costs nothing never reaches a budget, not even one of zero. */
function budgetReached(spent: number, maxCost: number): string | undefined {
  if (!spent || spent < maxCost) return undefined;
  const cost = spent.toFixed(4);
  return `The run has cost $${cost}, and --max-cost is $${maxCost}. Go on with 'kolk -r' and a higher one.`;
}
