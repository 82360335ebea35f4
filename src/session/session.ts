import type { Subagent, SubagentOptions } from "../orchestration/parts.ts";
import type { SessionCommand } from "../protocol/commands.ts";
import { asKolkError, KolkError } from "../protocol/errors.ts";
import type { Emit, EventBody, EventData } from "../protocol/events.ts";
import type { UserPrompter } from "../protocol/user_prompter.ts";
import { pauseOf } from "../store/pauses.ts";
import type { Departure, Listener, Sender, SessionClient, SessionReader } from "./client.ts";
import { Continuity } from "./continuity/continuity.ts";
import { InputDispatcher } from "./dispatcher.ts";
import { watchInbox } from "./inbox.ts";
import { closeAbandonedTurn, EventLog } from "./event_log.ts";
import type { SessionInit, SessionServices } from "./parts.ts";
import { InteractiveStatus } from "./interactive_status.ts";
import { PendingQuestions } from "./pending_questions.ts";
import { TurnManager } from "./turn_manager.ts";
import { wire } from "./wiring.ts";

const LISTING_MS = 10_000;

/** A session that this process owns: it takes commands and emits events. */
export class Session implements SessionClient {
  readonly id: string;
  readonly #parts: SessionServices;
  readonly #journal: EventLog;
  readonly #prompts: PendingQuestions;
  readonly #presence: InteractiveStatus | undefined;
  readonly #dispatcher: InputDispatcher;
  readonly #turns: TurnManager;
  readonly #continuity: Continuity;
  readonly #stopInbox: () => void;
  /** How many of the commands at work have nobody to answer for them. */
  #unattended = 0;
  #closed: Promise<void> | undefined;

  constructor(private readonly ingredients: SessionInit) {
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
    this.#journal = new EventLog(store, this.id, () => state.stored, this.#parts.scrub);
    this.#prompts = new PendingQuestions(this.#emit, (what) => {
      state.show(what !== null ? "waiting" : this.#turns.running ? "running" : "idle", what);
    });
    const turnCost = (): number => this.#turns.running?.usage.cost_usd ?? 0;
    this.#presence = options.interactive ? new InteractiveStatus(store, this.#parts, this.#emit, turnCost) : undefined;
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
    this.#turns = new TurnManager(this.#parts, this.#emit, around);
    this.#dispatcher = new InputDispatcher(ingredients, this.#parts, {
      ...around,
      turns: this.#turns,
      emit: this.#emit,
    });
    const tellRefusal = (error: unknown): void =>
      this.#emit("warning", { message: `A command from elsewhere was refused. ${asKolkError(error).message}` });
    this.#stopInbox = watchInbox(store, this.id, (command) => this.#take(command, true).catch(tellRefusal));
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
    const isAtWork = this.isBusy || this.#dispatcher.hasCommands ||
      shell.hasRunningJobs;
    const hasUsedBudget = options.maxCost !== undefined && this.#turns.spent > 0;
    return !isAtWork && !hasUsedBudget && !state.hasChangedSettings && !this.#prompts.isWaiting &&
      !pauseOf(store, this.id);
  }

  /** Stores it before its first turn, so that others can find it. An empty title gives way to the first prompt. */
  keep(title: string): void {
    this.#parts.state.ensureStored(this.#parts.scrub(title));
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
    this.#parts.workingDirectory.update();
    switch (type) {
      case "turn.start":
        return await this.#dispatcher.prompt(data, relayed);
      case "turn.steer":
        return await this.#dispatcher.prompt({ ...data, steers: true }, relayed);
      case "turn.cancel":
        return await this.#dispatcher.cancel(data.limit);
      case "session.prepare":
        void this.#parts.extensions.hooks().then((hooks) => this.#closed ? undefined : hooks?.begin());
        return await this.#presence?.prepare(data.warm ?? false);
      case "check.skip":
        return this.#turns.running?.skipCheck();
      case "command.run":
        return await this.#dispatcher.command(data.line, relayed, { id: data.id });
      case "permission.resolve":
        return this.#prompts.resolve(data.id, data);
      case "question.answer":
        return this.#prompts.answer(data.id, data.answer);
    }
  }

  close(reason?: Departure): Promise<void> {
    return this.#closed ??= (async () => {
      const { shell, state, logs, undo, indexing, extensions, models, usage } = this.#parts;
      this.#stopInbox();
      if (!this.ingredients.subagent) this.#parts.secrets.files.close();
      this.#presence?.close();
      await Promise.all([this.#dispatcher.cancel(), indexing.close()]);
      this.#continuity.stopWatching();
      await Promise.all([extensions.close(reason), models.close()]);
      await Promise.all([shell.close(), undo.close()]);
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
    if (body.type === "context.attached") this.#parts.seen.attached(body.data);
    this.ingredients.subagent?.onEvent(body);
    this.#journal.add(body, this.#turns.running?.id ?? null);
  };

  #account(used: EventData<"usage.reported">): void {
    const { models: { last }, usage, state, state: { settings: { mode, effort } } } = this.#parts;
    const route = last?.bare.name === used.model ? last : undefined;
    if (route) state.note(() => this.#continuity.heardFrom(route));
    const origin = { session: this.id, turn: this.#turns.running?.id ?? null, model: route?.reference ?? used.model };
    usage.addRequest({ ...origin, billing: route?.billing ?? "local", mode, effort }, used);
  }

  async #spawn(post: SubagentOptions): Promise<Subagent> {
    const [{ ingredientsFor }, { SubagentDriver }] = await Promise.all([
      import("./subagent_setup.ts"),
      import("./subagent.ts"),
    ]);
    let driver: InstanceType<typeof SubagentDriver> | undefined = undefined;
    const hear = (event: EventBody): void => void [driver, post].forEach((listener) => listener?.onEvent(event));
    const child = new Session(ingredientsFor({ ...post, onEvent: hear }, this.ingredients, this.#parts));
    return driver = new SubagentDriver(child.#parts, child.#turns, () => child.close());
  }

  async #wake(): Promise<void> {
    const { resumeWish } = await import("../commands/continuity.ts");
    const wish = resumeWish(this.ingredients.store, this.id);
    if (wish && !this.#closed) await this.#dispatcher.start(wish);
  }

  get #person(): UserPrompter | undefined {
    return this.ingredients.options.attended && !this.#unattended ? this.#prompts : undefined;
  }
}
