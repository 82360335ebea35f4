import type { Subagent, SubagentOptions } from "../orchestration/services.ts";
import type { SessionCommand } from "../protocol/commands.ts";
import { asKolkError, KolkError } from "../protocol/errors.ts";
import type { Emit, EventBody, EventData } from "../protocol/events.ts";
import type { UserPrompter } from "../protocol/user_prompter.ts";
import { pauseOf } from "../store/pauses.ts";
import type { Store } from "../store/store.ts";
import { startTimer } from "../util/time.ts";
import type { CloseReason, Listener, Sender, SessionClient, SessionReader } from "./client.ts";
import { Continuity } from "./continuity/continuity.ts";
import { InputDispatcher } from "./dispatcher.ts";
import { closeAbandonedTurn, EventLog } from "./event_log.ts";
import { InteractiveStatus } from "./interactive_status.ts";
import { PendingQuestions } from "./pending_questions.ts";
import { type SessionInit, SessionServices } from "./services.ts";
import { TurnManager } from "./turn_manager.ts";

const LISTING_MS = 10_000;

/** A session that this process owns: it takes commands and emits events. */
export class Session implements SessionClient {
  readonly id: string;
  readonly #services: SessionServices;
  readonly #events: EventLog;
  readonly #questions: PendingQuestions;
  readonly #status: InteractiveStatus | undefined;
  readonly #dispatcher: InputDispatcher;
  readonly #turns: TurnManager;
  readonly #continuity: Continuity;
  readonly #stopInbox: () => void;
  /** How many running commands have nobody to answer their questions. */
  #unattended = 0;
  #closed: Promise<void> | undefined;

  constructor(private readonly init: SessionInit) {
    const { store, configuration: { workspace, warnings }, options, resumed } = init;
    const services = this.#services = new SessionServices(init, {
      emit: this.#emit,
      runningTurn: () => this.#turns?.running,
      user: () =>
        options.attended && !this.#unattended ? this.#questions : onlyApproving(init.subagent?.options.approve),
      spent: () => this.#turns.spent,
      spawn: (subagent) => this.#spawn(subagent),
    });
    const { state, logs, extensions, scrub } = services;
    this.id = state.id;
    if (resumed) closeAbandonedTurn(store, this.id);
    if (resumed) store.runs.settle((session) => session === this.id);
    this.#events = new EventLog(store, this.id, () => state.stored, scrub);
    this.#questions = new PendingQuestions(this.#emit, (what) => {
      state.setActivity(what !== null ? "waiting" : this.#turns.running ? "running" : "idle", what);
    });
    this.#status = options.interactive ? new InteractiveStatus(services) : undefined;
    const wake = options.interactive || options.lasting ? () => this.#wake() : undefined;
    this.#continuity = new Continuity(services, wake);
    this.#turns = new TurnManager(services, this.#events, this.#continuity, this.#status);
    this.#dispatcher = new InputDispatcher(services, this.#turns, this.#events, this.#status);
    const tellRefusal = (error: unknown): void =>
      this.#emit("warning", { message: `A remote command was refused. ${asKolkError(error).message}` });
    this.#stopInbox = watchInbox(store, this.id, (command) => this.#handle(command, true).catch(tellRefusal));
    state.setActivity("idle");

    this.#emit("session.started", { cwd: workspace.cwd, project: workspace.root, resumed: resumed !== undefined });
    for (const message of warnings) this.#emit("warning", { message });
    this.subscribe((event) => extensions.observe(event));
    if (options.debug) {
      this.subscribe((event) => logs.debug(event));
      this.#emit("warning", { message: `The debug log is ${logs.debugPath}. It contains the whole conversation.` });
    }
  }

  subscribe(listener: Listener): () => void {
    return this.#events.subscribe(listener);
  }

  async send(command: SessionCommand, { relayed = false, unattended = false }: Sender = {}): Promise<void> {
    if (unattended) this.#unattended++;
    try {
      await this.#handle(command, relayed);
    } finally {
      if (unattended) this.#unattended--;
    }
  }

  get isBusy(): boolean {
    return this.#turns.isBusy || this.#unattended > 0;
  }

  /** Whether closing the session now and resuming it later would lose nothing. */
  get isIdle(): boolean {
    const { state, shell } = this.#services;
    const { store, options } = this.init;
    const isAtWork = this.isBusy || this.#dispatcher.hasCommands ||
      shell.hasRunningJobs;
    const hasUsedBudget = options.maxCost !== undefined && this.#turns.spent > 0;
    return !isAtWork && !hasUsedBudget && !state.hasChangedSettings && !this.#questions.isWaiting &&
      !pauseOf(store, this.id);
  }

  /** Stores the session before its first turn, so that others can find it. The first prompt replaces an empty title. */
  persist(title: string): void {
    this.#services.state.ensureStored(this.#services.scrub(title));
  }

  /** Reports a rejected command as an event, for a sender that sees only events. */
  refuse(cause: unknown): void {
    const { kind, message } = asKolkError(cause);
    this.#events.add({ type: "error", data: { kind, message: this.#services.scrub(message) } }, null);
  }

  /** Denies or dismisses every question, now and later, because nobody is left to answer. */
  stopAsking(): void {
    this.#questions.giveUp();
  }

  async reader(): Promise<SessionReader> {
    const { store, configuration: { workspace } } = this.init;
    const paths = async (): Promise<string[]> => (await this.#services.files()).paths(AbortSignal.timeout(LISTING_MS));
    const { extensions } = this.#services;
    const [{ readerFor }] = await Promise.all([import("./history_reader.ts"), extensions.refresh()]);
    return readerFor(store, { id: this.id, project: workspace.root }, paths, extensions.library);
  }

  async #handle({ type, data }: SessionCommand, relayed: boolean): Promise<void> {
    if (this.#closed) throw new KolkError(`Session ${this.id} is closed. Resume it first.`);
    this.#services.workingDirectory.update();
    switch (type) {
      case "turn.start":
        return await this.#dispatcher.prompt(data, relayed);
      case "turn.steer":
        return await this.#dispatcher.prompt({ ...data, steers: true }, relayed);
      case "turn.cancel":
        return await this.#dispatcher.cancel(data.limit);
      case "session.prepare":
        void this.#services.extensions.hooks().then((hooks) => this.#closed ? undefined : hooks?.begin());
        return await this.#status?.prepare(data.warm ?? false);
      case "check.skip":
        return this.#turns.running?.skipCheck();
      case "command.run":
        return await this.#dispatcher.command(data.line, relayed, { id: data.id });
      case "permission.resolve":
        return this.#questions.resolve(data.id, data);
      case "question.answer":
        return this.#questions.answer(data.id, data.answer);
    }
  }

  close(reason?: CloseReason): Promise<void> {
    return this.#closed ??= (async () => {
      const { shell, state, logs, undo, indexing, extensions, models, usage } = this.#services;
      this.#stopInbox();
      if (!this.init.subagent) this.#services.secrets.files.close();
      this.#status?.close();
      await Promise.all([this.#dispatcher.cancel(), indexing.close()]);
      this.#continuity.stopWatching();
      await Promise.all([extensions.close(reason), models.close(), this.#services.closeTools()]);
      await Promise.all([shell.close(), undo.close()]);
      this.#emit("session.ended", {});
      logs.close();
      usage.close();
      state.pruneStore();
      state.release();
    })();
  }

  readonly #emit: Emit = (type, data) => {
    // A server's error may quote the key that it was sent.
    const clean = "message" in data ? { ...data, message: this.#services.scrub(data.message) } : data;
    const body = { type, data: clean } as EventBody;
    this.#turns.running?.record(body);
    if (body.type === "usage.reported" && !body.data.subagent) this.#recordUsage(body.data);
    if (body.type === "context.attached") this.#services.seen.markAttached(body.data);
    if (body.type === "tool.started" || body.type === "tool.finished") this.#services.models.onEvent(body);
    this.init.subagent?.options.onEvent(body);
    this.#events.add(body, this.#turns.running?.id ?? null);
  };

  #recordUsage(used: EventData<"usage.reported">): void {
    const { models: { last }, usage, state, state: { settings: { mode, effort } } } = this.#services;
    const route = last?.bare.name === used.model ? last : undefined;
    if (route) state.tryWrite(() => this.#continuity.onResponse(route));
    const origin = { session: this.id, turn: this.#turns.running?.id ?? null, model: route?.reference ?? used.model };
    usage.addRequest({ ...origin, billing: route?.billing ?? "local", mode, effort }, used);
  }

  async #spawn(options: SubagentOptions): Promise<Subagent> {
    const { subagentInit, SubagentDriver } = await import("./subagent_session.ts");
    let driver: InstanceType<typeof SubagentDriver> | undefined = undefined;
    const onEvent = (event: EventBody): void => [driver, options].forEach((listener) => listener?.onEvent(event));
    const child = new Session(subagentInit({ ...options, onEvent }, this.#services));
    return driver = new SubagentDriver(child.#services, child.#turns, () => child.close());
  }

  async #wake(): Promise<void> {
    const { pausedTurn } = await import("./commands/continue.ts");
    const request = pausedTurn(this.init.store, this.id);
    if (request && !this.#closed) await this.#dispatcher.start(request);
  }
}

/** A task may ask for approval, but its questions are dismissed. */
function onlyApproving(approve: SubagentOptions["approve"]): UserPrompter | undefined {
  const dismiss = (): Promise<null> => Promise.resolve(null);
  return approve && { approve, choose: dismiss, askSecret: dismiss };
}

const POLL_MS = 200;

/** Runs the commands that other processes post to a session. Returns the function that stops it. */
function watchInbox(
  store: Store,
  session: string,
  carryOut: (command: SessionCommand) => Promise<void>,
): () => void {
  // Whatever is there already was meant for an owner that has gone.
  store.inbox.take(session);
  const deliver = async (): Promise<void> => {
    for (const posted of store.inbox.take(session)) {
      const { sessionCommand } = await import("../protocol/commands.ts");
      const command = sessionCommand.safeParse(posted).data;
      // Not awaited: the next command may be the answer that this one waits for.
      if (command) carryOut(command).catch(() => {});
    }
  };
  const poll = (): void => {
    cancel = startTimer(POLL_MS, poll);
    deliver().catch(() => {});
  };
  let cancel = startTimer(POLL_MS, poll);
  return () => cancel();
}
