import type { Dials } from "../commands/command.ts";
import type { SessionCommand } from "../protocol/commands.ts";
import { asKolkError, KolkError, usageError } from "../protocol/errors.ts";
import type { Emit, EventBody, TurnOutcome } from "../protocol/events.ts";
import { parseSlash } from "../protocol/slash.ts";
import { checkSafeguards } from "../safety/safeguards.ts";
import type { Listener, SessionClient } from "./client.ts";
import { watchInbox } from "./inbox.ts";
import { closeAbandonedTurn, Journal } from "./journal.ts";
import { Prompts } from "./prompts.ts";
import { RunningTurn } from "./running_turn.ts";
import { type Ingredients, type SessionParts, wire } from "./wiring.ts";

/** A session that this process owns: it takes commands and emits events. */
export class Session implements SessionClient {
  readonly id: string;
  readonly #parts: SessionParts;
  readonly #journal: Journal;
  readonly #prompts: Prompts;
  /** The slash commands that are running. */
  readonly #commands = new Map<AbortController, Promise<void>>();
  readonly #stopInbox: () => void;
  #turn: RunningTurn | undefined;
  #turnDone: Promise<void> | undefined;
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
    this.#prompts = new Prompts(this.#emit, (what) => state.show(what === null ? "running" : "waiting", what));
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

  /** A `relayed` command came from another process. */
  async #take({ type, data }: SessionCommand, relayed: boolean): Promise<void> {
    if (this.#closed) throw new KolkError(`Session ${this.id} is closed. Resume it first.`);
    switch (type) {
      case "turn.steer":
      case "turn.start":
        if (parseSlash(data.prompt)) return await this.#runCommand(data.prompt, relayed);
        if (this.#heldByCommand) throw new KolkError("A command is using the model. Cancel it, or wait for its end.");
        if (!this.#turn) return await (this.#turnDone = this.#runTurn(data.prompt));
        if (type === "turn.start") throw new KolkError("A turn is running. Steer it, cancel it, or wait for its end.");
        return void this.#turn.steering.push(data.prompt);
      case "turn.cancel":
        return await this.#cancel(data.limit);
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
      const { shell, state, logs } = this.#parts;
      this.#stopInbox();
      await this.#cancel();
      await shell.close();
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
    for (const command of this.#commands.keys()) command.abort();
    await Promise.all([this.#turnDone, ...this.#commands.values()]);
  }

  #runCommand(line: string, relayed: boolean, id?: string): Promise<void> {
    const abort = new AbortController();
    const turn = (dials: Partial<Dials>): void => {
      if (relayed && (dials.tier || dials.sandbox === false || dials.plan === false)) {
        throw usageError("Only the kolk that has a session open can change its permissions.");
      }
      this.#parts.state.choose(dials);
      if (relayed) this.#emit("warning", { message: `Another process ran this here: ${line}` });
    };
    const done = import("./slash.ts").then(async ({ runSlashCommand }) => {
      const data = await runSlashCommand(line, this.ingredients, this.#parts, {
        turn,
        signal: abort.signal,
        person: this.ingredients.options.attended ? this.#prompts : undefined,
        emit: this.#emit,
        betweenTurns: (work) => this.#betweenTurns(work),
      });
      this.#journal.add({ type: "command.finished", data: { id, ...data } }, null);
    }).finally(() => this.#commands.delete(abort));
    this.#commands.set(abort, done);
    return done;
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

  async #runTurn(prompt: string): Promise<void> {
    const { state, scrub } = this.#parts;
    const turn = this.#turn = new RunningTurn();
    const { mode, effort, tier } = state.dials;
    this.#emit("turn.started", { prompt, mode, effort, permission: tier });
    const outcome = await this.#carryOut(turn, prompt).catch((error) =>
      turn.signal.aborted ? turn.cancelled() : this.#fail(turn, error)
    );
    for (const unsent of turn.steering) {
      this.#emit("warning", { message: `The turn ended before this reached the model: ${unsent}` });
    }
    this.#spent += turn.usage.cost_usd;
    state.finishTurn(turn.usage);
    this.#turn = undefined;
    const data = { ...outcome, reason: outcome.reason && scrub(outcome.reason) };
    this.#journal.add({ type: outcome.status === "interrupted" ? "turn.cancelled" : "turn.finished", data }, turn.id);
  }

  async #carryOut(turn: RunningTurn, prompt: string): Promise<TurnOutcome> {
    const { state, runner, safeguards, history, logs, models, shell } = this.#parts;
    const { attended, maxCost = Infinity } = this.ingredients.options;
    const gaps = checkSafeguards(runner, safeguards());
    await shell.sandbox.verify();
    if (gaps && !this.#toldOfGaps) this.#emit("warning", { message: gaps });
    this.#toldOfGaps = true;
    // Bad usage must not leave a session behind for -r to find.
    models.source();
    state.ensureStored(prompt);
    state.show("running");
    const end = await runner.run({
      id: turn.id,
      prompt,
      mode: state.dials.mode,
      effort: state.dials.effort,
      history,
      person: attended ? this.#prompts : undefined,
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
