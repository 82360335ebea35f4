import type { ContentBlock, LoadSessionResponse, SessionUpdate, StopReason } from "@agentclientprotocol/sdk";
import { realPath } from "../../platform/paths.ts";
import { KolkError, usageError } from "../../protocol/errors.ts";
import type { SessionEvent, TurnOutcome } from "../../protocol/events.ts";
import type { SessionClient } from "../../session/client.ts";
import type { SessionHost } from "../../session/host.ts";
import { AcpConfigOptions } from "./config_options.ts";
import { AcpEventMapper } from "./event_mapper.ts";
import { readPrompt } from "./prompt.ts";
import { AcpPrompter, type Editor } from "./prompter.ts";

export interface AcpSessionOptions {
  host: SessionHost;
  session: SessionClient;
  /** This is the editor's spelling of the path, which may go through a symlink. */
  cwd: string;
  editor: Editor;
}

interface PendingPrompt {
  done: Promise<unknown>;
  isCancelled: boolean;
  outcome?: TurnOutcome;
  error?: KolkError;
}

/** The editor has its own equivalents of these. */
const TERMINAL_COMMANDS = ["new", "clear", "copy", "mouse", "exit", "quit", "theme"];
const STOP_REASONS: Partial<Record<NonNullable<TurnOutcome["cause"]>, StopReason>> = {
  length: "max_tokens",
  rounds: "max_turn_requests",
};

/** Connects one kolk session to the editor that has it open. */
export class AcpSession {
  readonly id: string;
  readonly config: AcpConfigOptions;
  readonly #events: AcpEventMapper;
  readonly #prompter: AcpPrompter;
  /** Updates are held back at first, because an editor drops those of a session that it does not know yet. */
  #held: SessionUpdate[] | undefined = [];
  #pending: PendingPrompt | undefined;
  #advertised = "";
  #cwd: string;

  constructor(private readonly options: AcpSessionOptions) {
    const { session, cwd, editor } = options;
    const update = (update: SessionUpdate): void => this.#held ? void this.#held.push(update) : this.#send(update);
    this.id = session.id;
    this.#cwd = cwd;
    this.config = new AcpConfigOptions(session, update);
    this.#events = new AcpEventMapper(update, {
      cwd: () => this.#cwd,
      hasNotices: Boolean(editor.capabilities.session?.notices),
    });
    this.#prompter = new AcpPrompter({
      session,
      editor,
      config: this.config,
      events: this.#events,
      cancel: () => this.cancel(),
    });
    session.subscribe((event) => this.#onEvent(event));
  }

  async begin({ replay }: { replay: boolean }): Promise<LoadSessionResponse> {
    const [response, reader] = await Promise.all([this.config.open(), this.options.session.reader()]);
    if (replay) {
      const replayer = new AcpEventMapper((update) => this.#send(update), { cwd: () => this.#cwd, hasNotices: false });
      for (const event of reader.transcript()) if (event.type !== "turn.finished") replayer.onEvent(event);
      replayer.cards.endAll();
    }
    // The response has been sent by the time this fires.
    setTimeout(() => this.#release());
    return response;
  }

  async prompt(blocks: readonly ContentBlock[], signal: AbortSignal): Promise<StopReason> {
    const data = readPrompt(blocks, this.#cwd);
    // An editor need not wait for the response to a prompt that it has cancelled.
    while (this.#pending?.isCancelled) await this.#pending.done;
    if (this.#pending) throw usageError("A turn is running. Cancel it, or wait for it to finish.");
    const { promise: done, resolve } = Promise.withResolvers<void>();
    const pending: PendingPrompt = this.#pending = { done, isCancelled: false };
    const cancel = (): void => this.cancel();
    signal.addEventListener("abort", cancel);
    this.#events.beginAnswer();
    try {
      await this.options.session.send({ type: "turn.start", data });
    } finally {
      signal.removeEventListener("abort", cancel);
      this.#pending = undefined;
      resolve();
      this.#refresh();
    }
    const { isCancelled, outcome, error } = pending;
    if (isCancelled || outcome?.status === "interrupted") return "cancelled";
    if (error) throw error;
    return outcome?.cause && STOP_REASONS[outcome.cause] || "end_turn";
  }

  cancel(): void {
    if (this.#pending) this.#pending.isCancelled = true;
    this.options.session.send({ type: "turn.cancel", data: {} }).catch(() => {});
  }

  async close(): Promise<void> {
    const { session, host } = this.options;
    if (this.#pending) this.#pending.isCancelled = true;
    await session.close().finally(() => host.close());
  }

  #onEvent(event: SessionEvent): void {
    const { type, data } = event;
    const pending = this.#pending;
    if (pending && type === "error") pending.error = new KolkError(data.message, { kind: data.kind });
    if (pending && (type === "turn.finished" || type === "turn.cancelled")) pending.outcome = data;
    // The cancel may have arrived before the turn started.
    if (pending?.isCancelled && type === "turn.started") this.cancel();
    // A loaded session continues in its original folder.
    if (type === "session.started" && data.cwd !== realPath(this.#cwd)) this.#cwd = data.cwd;
    this.config.onEvent(event);
    if (this.#shouldForward(event)) this.#events.onEvent(event);
    this.#prompter.onEvent(event);
  }

  #shouldForward({ type, data }: SessionEvent): boolean {
    // The editor already displays its own prompt, and any error response to it.
    if (type === "turn.started") return !this.#pending;
    if (type === "turn.finished") return !this.#pending?.error;
    return type !== "command.finished" || data.id === undefined;
  }

  #release(): void {
    const held = this.#held ?? [];
    this.#held = undefined;
    held.forEach((update) => this.#send(update));
    this.#refresh();
  }

  /** A turn may have written a command file, and a server may have been started since. */
  #refresh(): void {
    Promise.all([this.#advertise(), this.config.findModels()]).catch(() => {});
  }

  async #advertise(): Promise<void> {
    const availableCommands = (await this.options.session.reader()).commands()
      .filter(({ name }) => !TERMINAL_COMMANDS.includes(name))
      .map(({ name, summary, usage }) => ({ name, description: summary, ...usage && { input: { hint: usage } } }));
    const before = this.#advertised;
    this.#advertised = JSON.stringify(availableCommands);
    if (before !== this.#advertised) this.#send({ sessionUpdate: "available_commands_update", availableCommands });
  }

  #send(update: SessionUpdate): void {
    // This fails only after the editor has disconnected.
    this.options.editor.client.notify("session/update", { sessionId: this.id, update }).catch(() => {});
  }
}
