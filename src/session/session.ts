import type { Dials } from "../commands/command.ts";
import type { Post, Subagent } from "../orchestration/parts.ts";
import type { SessionCommand } from "../protocol/commands.ts";
import { asKolkError, KolkError, usageError } from "../protocol/errors.ts";
import type { Emit, EventBody, EventData } from "../protocol/events.ts";
import type { Person } from "../protocol/person.ts";
import { parseSlash } from "../protocol/slash.ts";
import { refuseStrayKey } from "../protocol/typed_keys.ts";
import { pauseOf } from "../store/pauses.ts";
import type { Departure, Listener, Sender, SessionClient, SessionReader } from "./client.ts";
import { Continuity } from "./continuity/continuity.ts";
import { watchInbox } from "./inbox.ts";
import { closeAbandonedTurn, Journal } from "./journal.ts";
import { Presence } from "./presence.ts";
import { Prompts } from "./prompts.ts";
import { Turns, type TurnWish } from "./turns.ts";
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
  readonly #turns: Turns;
  readonly #continuity: Continuity;
  readonly #stopInbox: () => void;
  /** How many of the commands at work have nobody to answer for them. */
  #unattended = 0;
  #closed: Promise<void> | undefined;

  constructor(private readonly ingredients: Ingredients) {
    const { store, configuration: { workspace, warnings, settings }, options, resumed, clock } = ingredients;
    const { state, logs, extensions } = this.#parts = wire(ingredients, {
      warn: (message) => this.#emit("warning", { message }),
      notice: (message) => this.#emit("notice", { message }),
      turn: () => this.#turns.running?.id,
      halt: (reason) => this.#turns.running?.cancel(reason),
      spend: () => ({ spent_usd: this.#turns.spent, max_cost_usd: options.maxCost }),
      spawn: (post) => this.#spawn(post),
    });
    this.id = state.id;
    if (resumed) closeAbandonedTurn(store, this.id);
    if (resumed) store.runs.settle((session) => session === this.id);
    this.#journal = new Journal(store, this.id, () => state.stored);
    this.#prompts = new Prompts(this.#emit, (what) => {
      state.show(what !== null ? "waiting" : this.#turns.running ? "running" : "idle", what);
    });
    const turnCost = (): number => this.#turns.running?.usage.cost_usd ?? 0;
    this.#presence = options.interactive ? new Presence(store, this.#parts, this.#emit, turnCost) : undefined;
    const continuity = this.#continuity = new Continuity({
      ...this.#parts,
      session: this.id,
      store,
      settings,
      clock,
      person: () => this.#person,
      emit: this.#emit,
      wake: options.interactive || options.lasting ? () => this.#wake() : undefined,
    });
    const around = {
      continuity,
      journal: this.#journal,
      presence: this.#presence,
      person: () => this.#person,
      maxCost: options.maxCost,
      post: ingredients.subagent,
    };
    this.#turns = new Turns(this.#parts, this.#emit, around);
    this.#stopInbox = watchInbox(
      store,
      this.id,
      (command) =>
        this.#take(command, true).catch((error) =>
          this.#emit("warning", { message: `A command from elsewhere was refused. ${asKolkError(error).message}` })
        ),
    );
    state.show("idle");

    this.#emit("session.started", { cwd: workspace.cwd, project: workspace.root, resumed: resumed !== undefined });
    for (const message of warnings) this.#emit("warning", { message });
    this.subscribe((event) => extensions.observe(event));
    if (options.debug) {
      this.subscribe((event) => logs.debug(event));
      this.#emit("warning", { message: `The debug log is ${logs.debugPath}. It holds the whole conversation.` });
    }
  }

  subscribe(listener: Listener): () => void {
    return this.#journal.subscribe(listener);
  }

  async send(command: SessionCommand, { relayed = false, unattended = false }: Sender = {}): Promise<void> {
    if (unattended) this.#unattended++;
    try {
      await this.#take(command, relayed);
    } finally {
      if (unattended) this.#unattended--;
    }
  }

  get isBusy(): boolean {
    return this.#turns.isBusy || this.#unattended > 0;
  }

  /** Closing it now and resuming it later would lose nothing. */
  get isAtRest(): boolean {
    const { state, shell } = this.#parts;
    const { store, options } = this.ingredients;
    const isAtWork = this.isBusy || this.#commands.size > 0 || [...shell.jobs.values()].some(({ running }) => running);
    const hasUsedBudget = options.maxCost !== undefined && this.#turns.spent > 0;
    return !isAtWork && !hasUsedBudget && !state.isRedialled && !this.#prompts.isWaiting && !pauseOf(store, this.id);
  }

  /** Stores it before its first turn, so that others can find it. An empty title gives way to the first prompt. */
  keep(title: string): void {
    this.#parts.state.ensureStored(title);
  }

  /** Tells of a command that could not be taken, where its sender has only the events to go by. */
  refuse(cause: unknown): void {
    const { kind, message } = asKolkError(cause);
    this.#journal.add({ type: "error", data: { kind, message: this.#parts.scrub(message) } }, null);
  }

  /** Nobody is left to answer. Whatever is asked, now or later, is denied or dismissed. */
  leaveAlone(): void {
    this.#prompts.giveUp();
  }

  async reader(): Promise<SessionReader> {
    const { store, configuration: { workspace } } = this.ingredients;
    const paths = async (): Promise<string[]> => (await this.#parts.files()).paths(AbortSignal.timeout(LISTING_MS));
    const { extensions } = this.#parts;
    const [{ readerFor }] = await Promise.all([import("./reader.ts"), extensions.refresh()]);
    return readerFor(store, { id: this.id, project: workspace.root }, paths, extensions.library);
  }

  async #take({ type, data }: SessionCommand, relayed: boolean): Promise<void> {
    if (this.#closed) throw new KolkError(`Session ${this.id} is closed. Resume it first.`);
    if ("line" in data) refuseStrayKey(data.line);
    if ("prompt" in data) refuseStrayKey(data.prompt, "input" in data ? data.input : undefined);
    if ("prompt" in data && !data.prompt.trim() && Object.keys(data).length === 1) {
      throw usageError("The prompt is empty. Say what is to be done.");
    }
    switch (type) {
      case "turn.steer":
      case "turn.start":
        if (parseSlash(data.prompt) || (parseSlash(data.prompt, () => true) && await this.#namesFile(data.prompt))) {
          return await this.#runCommand(
            data.prompt,
            relayed,
            type === "turn.start" ? { input: data.input, enclosed: data.enclosed } : {},
          );
        }
        if (type === "turn.steer" && this.#turns.running) {
          if (relayed) this.#emit("notice", { message: `Said from elsewhere: ${data.prompt}` });
          return void this.#turns.running.steering.push(data.prompt);
        }
        return await this.#start(data);
      case "turn.cancel":
        return await this.#cancel(data.limit);
      case "session.prepare":
        void this.#parts.extensions.hooks().then((hooks) => this.#closed ? undefined : hooks?.begin());
        return await this.#presence?.prepare(data.warm ?? false);
      case "check.skip":
        return this.#turns.running?.skipCheck();
      case "command.run":
        return await this.#runCommand(data.line, relayed, { id: data.id });
      case "permission.resolve":
        return this.#prompts.resolve(data.id, data);
      case "question.answer":
        return this.#prompts.answer(data.id, data.answer);
    }
  }

  close(reason?: Departure): Promise<void> {
    return this.#closed ??= (async () => {
      const { shell, state, logs, safekeeping, indexing, extensions, models, usage } = this.#parts;
      this.#stopInbox();
      this.#presence?.close();
      await Promise.all([this.#cancel(), indexing.close()]);
      this.#continuity.stopWatching();
      await Promise.all([extensions.close(reason), models.close()]);
      await Promise.all([shell.close(), safekeeping.close()]);
      this.#emit("session.ended", {});
      logs.close();
      usage.close();
      state.tidyStore();
      state.release();
    })();
  }

  readonly #emit: Emit = (type, data) => {
    // A server's error may quote the key that it was sent.
    const clean = "message" in data ? { ...data, message: this.#parts.scrub(data.message) } : data;
    const body = { type, data: clean } as EventBody;
    this.#turns.running?.note(body);
    if (body.type === "usage.reported" && !body.data.subagent) this.#account(body.data);
    this.ingredients.subagent?.hear(body);
    this.#journal.add(body, this.#turns.running?.id ?? null);
  };

  #account(used: EventData<"usage.reported">): void {
    const { models: { last }, usage, state, state: { dials: { mode, effort } } } = this.#parts;
    const route = last?.bare.name === used.model ? last : undefined;
    if (route) state.note(() => this.#continuity.heardFrom(route));
    const origin = { session: this.id, turn: this.#turns.running?.id ?? null, model: route?.reference ?? used.model };
    usage.addRequest({ ...origin, billing: route?.billing ?? "local", mode, effort }, used);
  }

  async #spawn(post: Post): Promise<Subagent> {
    const [{ ingredientsFor }, { SubagentDriver }] = await Promise.all([
      import("./subagent_setup.ts"),
      import("./subagent.ts"),
    ]);
    let driver: InstanceType<typeof SubagentDriver> | undefined = undefined;
    const hear = (event: EventBody): void => void [driver, post].forEach((listener) => listener?.hear(event));
    const child = new Session(ingredientsFor({ ...post, hear }, this.ingredients, this.#parts));
    return driver = new SubagentDriver(child.#parts, child.#turns, () => child.close());
  }

  async #wake(): Promise<void> {
    const { resumeWish } = await import("../commands/continuity.ts");
    const wish = resumeWish(this.ingredients.store, this.id);
    if (wish && !this.#closed) await this.#start(wish);
  }

  async #cancel(limit?: string): Promise<void> {
    for (const command of this.#commands.keys()) command.abort();
    await Promise.all([this.#turns.cancel(limit), ...this.#commands.values()]);
  }

  async #namesFile(line: string): Promise<boolean> {
    return await (await import("./slash.ts")).namesFileCommand(line, this.#parts.extensions);
  }

  async #runCommand(
    line: string,
    relayed: boolean,
    { id, input, ...retried }: { id?: string } & Pick<TurnWish, "input" | "enclosed" | "plan" | "fallback"> = {},
  ): Promise<void> {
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
        input,
        signal: abort.signal,
        // The person here did not give a relayed command, and its sender cannot answer.
        person: relayed ? undefined : this.#person,
        emit: this.#emit,
        betweenTurns: (work) => this.#turns.between(work),
      });
      this.#presence?.report();
      this.#journal.add({ type: "command.finished", data: { id, ...data } }, null);
      return next;
    }).finally(() => this.#commands.delete(abort));
    this.#commands.set(abort, done);
    const next = await done;
    if (!next || abort.signal.aborted) return await next?.fallback?.settle();
    if (next.notice) this.#emit("notice", { message: next.notice });
    await (next.again ? this.#sendAgain({ ...next, ...next.again }) : this.#start({ ...next, ...retried, input }));
  }

  /** The prompt may be a command that stands for one. */
  async #sendAgain({ prompt, model, input, plan, fallback }: TurnWish & { model: string | undefined }): Promise<void> {
    const { models } = this.#parts;
    const before = models.detour;
    models.detour = model ?? before;
    try {
      const wish = { input, plan, fallback };
      const isCommand = parseSlash(prompt, () => true) && await this.#namesFile(prompt);
      await (isCommand ? this.#runCommand(prompt, false, wish) : this.#start({ prompt, ...wish }));
    } finally {
      // No turn may have come of it.
      await fallback?.settle();
      if (model) models.detour = before;
      await this.#presence?.prepare(false);
    }
  }

  get #person(): Person | undefined {
    return this.ingredients.options.attended && !this.#unattended ? this.#prompts : undefined;
  }

  async #start(turn: TurnWish): Promise<void> {
    const wish = await this.#turns.start(turn);
    if (wish === "go" || wish === "more") await this.#runCommand(wish === "go" ? "/plan go" : "/plan on", false);
  }
}
