import type { ContentBlock, LoadSessionResponse, SessionUpdate, StopReason } from "@agentclientprotocol/sdk";
import { realPath } from "../../platform/paths.ts";
import { KolkError, usageError } from "../../protocol/errors.ts";
import type { SessionEvent, TurnOutcome } from "../../protocol/events.ts";
import type { SessionClient } from "../../session/client.ts";
import type { SessionHost } from "../../session/host.ts";
import { AcpPrompter } from "./prompter.ts";
import { AcpConfigOptions } from "./config_options.ts";
import type { Editor } from "./editor.ts";
import { AcpEventMapper } from "./event_mapper.ts";
import { readPrompt } from "./prompt.ts";

export interface ThreadParts {
  host: SessionHost;
  session: SessionClient;
  /** As the editor spells it, which may be through a link. */
  cwd: string;
  editor: Editor;
}

/** A prompt that the editor waits on. */
interface Errand {
  done: Promise<unknown>;
  isCancelled: boolean;
  outcome?: TurnOutcome;
  error?: KolkError;
}

/** The editor has its own way to do these. */
const SCREEN_COMMANDS = ["new", "clear", "copy", "mouse", "exit", "quit", "theme"];
const STOP_REASONS: Partial<Record<NonNullable<TurnOutcome["cause"]>, StopReason>> = {
  length: "max_tokens",
  rounds: "max_turn_requests",
};

/** One session, as an editor has it open. */
export class AcpSession {
  readonly id: string;
  readonly dials: AcpConfigOptions;
  readonly #narrator: AcpEventMapper;
  readonly #asker: AcpPrompter;
  /** An editor drops the updates of a session that it has not been told of yet. */
  #held: SessionUpdate[] | undefined = [];
  #errand: Errand | undefined;
  #advertised = "";
  #cwd: string;

  constructor(private readonly parts: ThreadParts) {
    const { session, cwd, editor } = parts;
    const update = (update: SessionUpdate): void => this.#held ? void this.#held.push(update) : this.#send(update);
    this.id = session.id;
    this.#cwd = cwd;
    this.dials = new AcpConfigOptions(session, update);
    this.#narrator = new AcpEventMapper(update, {
      cwd: () => this.#cwd,
      hasNotices: Boolean(editor.abilities.session?.notices),
    });
    this.#asker = new AcpPrompter({
      session,
      editor,
      dials: this.dials,
      narrator: this.#narrator,
      cancel: () => this.cancel(),
    });
    session.subscribe((event) => this.#hear(event));
  }

  /** Gives the answer to the request that opened it. */
  async begin({ replay }: { replay: boolean }): Promise<LoadSessionResponse> {
    const [dials, reader] = await Promise.all([this.dials.open(), this.parts.session.reader()]);
    if (replay) {
      const narrator = new AcpEventMapper((update) => this.#send(update), { cwd: () => this.#cwd, hasNotices: false });
      for (const event of reader.transcript()) narrator.tell(event);
      narrator.cards.endAll();
    }
    // By then the answer is on its way.
    setTimeout(() => this.#release());
    return dials;
  }

  async prompt(blocks: readonly ContentBlock[], signal: AbortSignal): Promise<StopReason> {
    const data = readPrompt(blocks, this.#cwd);
    // An editor need not wait for the answer to a prompt that it has cancelled.
    while (this.#errand?.isCancelled) await this.#errand.done;
    if (this.#errand) throw usageError("A turn is running. Cancel it, or wait for its end.");
    const { promise: done, resolve } = Promise.withResolvers<void>();
    const errand: Errand = this.#errand = { done, isCancelled: false };
    const cancel = (): void => this.cancel();
    signal.addEventListener("abort", cancel);
    this.#narrator.beginAnswer();
    try {
      await this.parts.session.send({ type: "turn.start", data });
    } finally {
      signal.removeEventListener("abort", cancel);
      this.#errand = undefined;
      resolve();
      this.#refresh();
    }
    const { isCancelled, outcome, error } = errand;
    if (isCancelled || outcome?.status === "interrupted") return "cancelled";
    if (error) throw error;
    return outcome?.cause && STOP_REASONS[outcome.cause] || "end_turn";
  }

  cancel(): void {
    if (this.#errand) this.#errand.isCancelled = true;
    this.parts.session.send({ type: "turn.cancel", data: {} }).catch(() => {});
  }

  async close(): Promise<void> {
    const { session, host } = this.parts;
    if (this.#errand) this.#errand.isCancelled = true;
    await session.close().finally(() => host.close());
  }

  #hear(event: SessionEvent): void {
    const { type, data } = event;
    const errand = this.#errand;
    if (errand && type === "error") errand.error = new KolkError(data.message, { kind: data.kind });
    if (errand && (type === "turn.finished" || type === "turn.cancelled")) errand.outcome = data;
    // The cancel may have come before there was a turn.
    if (errand?.isCancelled && type === "turn.started") this.cancel();
    // A loaded session goes on in its own folder.
    if (type === "session.started" && data.cwd !== realPath(this.#cwd)) this.#cwd = data.cwd;
    this.dials.hear(event);
    if (this.#isNews(event)) this.#narrator.tell(event);
    this.#asker.hear(event);
  }

  #isNews({ type, data }: SessionEvent): boolean {
    // The editor shows its own prompt, and the error that answers it.
    if (type === "turn.started") return !this.#errand;
    if (type === "turn.finished") return !this.#errand?.error;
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
    Promise.all([this.#advertise(), this.dials.findModels()]).catch(() => {});
  }

  async #advertise(): Promise<void> {
    const availableCommands = (await this.parts.session.reader()).commands()
      .filter(({ name }) => !SCREEN_COMMANDS.includes(name))
      .map(({ name, summary, usage }) => ({ name, description: summary, ...usage && { input: { hint: usage } } }));
    const before = this.#advertised;
    this.#advertised = JSON.stringify(availableCommands);
    if (before !== this.#advertised) this.#send({ sessionUpdate: "available_commands_update", availableCommands });
  }

  #send(update: SessionUpdate): void {
    // It fails only once the editor has gone.
    this.parts.editor.client.notify("session/update", { sessionId: this.id, update }).catch(() => {});
  }
}
