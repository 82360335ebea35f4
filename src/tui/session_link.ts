import type { SessionCommand } from "../protocol/commands.ts";
import { asKolkError } from "../protocol/errors.ts";
import type { EventData, SessionEvent } from "../protocol/events.ts";
import type { CloseReason, SessionClient, SessionReader } from "../session/client.ts";
import { randomId } from "../util/ids.ts";
import type { Item } from "./select_list.ts";

export interface LinkListener {
  /** Every event but an `answer`. */
  event(event: SessionEvent): void;
  /** The answer to one of this front end's slash commands. */
  answer(data: EventData<"command.finished">, quietly: boolean): void;
  refused(message: string, command: SessionCommand): void;
  /** Called when the file list has loaded. */
  changed(): void;
}

const FILES_STALE_MS = 10_000;

/** Connects the interface to one session, and matches slash commands with their results. */
export class SessionLink {
  reader: SessionReader | undefined;
  /** The commands that are running, and whether each one's answer is to stay off the screen. */
  readonly #commands = new Map<string, boolean>();
  readonly #unsubscribe: () => void;
  /** Events are buffered until the reader is ready, because the first one displays the stored conversation. */
  readonly #early: SessionEvent[] = [];
  #files: Item[] | undefined;
  #listedAt = -Infinity;

  constructor(readonly session: SessionClient, private readonly listener: LinkListener) {
    this.#unsubscribe = session.subscribe((event) => this.reader ? this.#pass(event) : this.#early.push(event));
  }

  async start(): Promise<SessionReader> {
    const reader = this.reader = await this.session.reader();
    for (const event of this.#early.splice(0)) this.#pass(event);
    return reader;
  }

  get isCommandRunning(): boolean {
    return this.#commands.size > 0;
  }

  async send(command: SessionCommand): Promise<void> {
    await this.session.send(command).catch((error) => this.listener.refused(asKolkError(error).message, command));
  }

  async run(line: string, quietly = false): Promise<void> {
    const id = randomId(8);
    this.#commands.set(id, quietly);
    await this.send({ type: "command.run", data: { line, id } });
    this.#commands.delete(id);
  }

  /** Returns the cached list immediately, and refreshes a stale one in the background. */
  files(now: number): readonly Item[] | undefined {
    if (this.reader && now - this.#listedAt > FILES_STALE_MS) {
      this.#listedAt = now;
      this.reader.files().then((paths) => {
        this.#files = paths.map((label) => ({ label }));
        this.listener.changed();
      }, () => {
        this.#files ??= [];
        this.listener.changed();
      });
    }
    return this.#files;
  }

  close(reason?: CloseReason): Promise<void> {
    this.#unsubscribe();
    return this.session.close(reason);
  }

  #pass(event: SessionEvent): void {
    if (event.type !== "command.finished") return this.listener.event(event);
    const { id = "" } = event.data;
    const quietly = this.#commands.get(id);
    // The command came from another client.
    if (quietly === undefined) return this.listener.event(event);
    this.#commands.delete(id);
    this.listener.answer(event.data, quietly);
  }
}
