import { SessionBusyError } from "../../protocol/errors.ts";
import { sleep, startTimer } from "../../util/time.ts";
import type { SessionClient } from "../client.ts";
import type { SessionOptions } from "../options.ts";
import { Session } from "../session.ts";

/** How a server runs its sessions. */
export interface PoolOptions {
  options: SessionOptions;
  /** How long one turn may take. */
  turnSeconds?: number;
  /** How long a session stays open with nothing to do. */
  idleMs?: number;
  /** Above this many open sessions, idle ones are closed at once. */
  maxOpen?: number;
}

export type Opener = (options: SessionOptions) => Promise<SessionClient>;

const IDLE_MS = 10 * 60_000;
const MAX_OPEN = 128;

interface Entry {
  session: Session;
  stopIdleTimer?: () => void;
}

/** Holds a server's open sessions. An idle one is closed, which frees its memory and lets a terminal open it. */
export class SessionPool {
  /** The one that was used longest ago comes first. */
  readonly #open = new Map<string, Entry>();
  /** Openings and closings that are under way. A session is reached only after them. */
  readonly #changing = new Map<string, Promise<unknown>>();
  #lastOpening = Promise.resolve();
  #isClosing = false;

  constructor(
    private readonly config: PoolOptions,
    private readonly openSession: Opener,
    private readonly listener: Record<"onOpened" | "onEvent", (session: string) => void>,
  ) {}

  /** Returns undefined if another process owns the session to resume. */
  async open(resume: SessionOptions["resume"], title = ""): Promise<Session | undefined> {
    // One session opens per tick. A burst would block the event loop until the model lookups time out.
    await (this.#lastOpening = this.#lastOpening.then(() => sleep(0)));
    if (this.#isClosing) throw shuttingDown();
    const session = await this.openSession({ ...this.config.options, resume, attended: true, lasting: true });
    if (!(session instanceof Session)) return undefined;
    this.#watch(session);
    try {
      // `close` may have come and gone meanwhile, without knowing of this one.
      if (this.#isClosing) throw shuttingDown();
      session.persist(title);
      this.listener.onOpened(session.id);
    } catch (error) {
      await session.close();
      throw error;
    }
    this.#open.set(session.id, { session });
    this.#touch(session.id);
    this.#trim(session);
    return session;
  }

  /** Opens the session if needed. Returns undefined if another process owns it. */
  async acquire(id: string): Promise<Session | undefined> {
    while (this.#changing.has(id)) await this.#changing.get(id);
    return this.#touch(id) ?? await this.#change(id, this.open({ id }));
  }

  /** Closes a session, unless that would lose something. */
  async release(id: string): Promise<void> {
    const entry = this.#open.get(id);
    if (!entry?.session.isIdle) return;
    this.#close(entry);
    await this.#changing.get(id);
  }

  async close(): Promise<void> {
    this.#isClosing = true;
    while (this.#changing.size || this.#open.size) {
      for (const entry of this.#open.values()) this.#close(entry);
      await Promise.all(this.#changing.values());
    }
  }

  #watch(session: Session): void {
    const { turnSeconds } = this.config;
    let stopTurnTimer: (() => void) | undefined;
    session.subscribe(({ type }) => {
      this.listener.onEvent(session.id);
      if (type === "turn.finished" || type === "turn.cancelled") {
        stopTurnTimer?.();
        this.#touch(session.id);
        this.#trim(session);
      }
      if (type !== "turn.started" || !turnSeconds) return;
      const limit = `The turn reached the server's --timeout of ${turnSeconds} s. Send a prompt to continue.`;
      const stop = (): void => void session.send({ type: "turn.cancel", data: { limit } }).catch(() => {});
      stopTurnTimer = startTimer(turnSeconds * 1000, stop);
    });
  }

  #trim(inUse: Session): void {
    for (const entry of this.#open.values()) {
      if (this.#open.size <= (this.config.maxOpen ?? MAX_OPEN)) return;
      if (entry.session !== inUse && entry.session.isIdle) this.#close(entry);
    }
  }

  #touch(id: string): Session | undefined {
    const entry = this.#open.get(id);
    if (!entry) return undefined;
    this.#open.delete(id);
    this.#open.set(id, entry);
    entry.stopIdleTimer?.();
    const onIdle = (): void => void (entry.session.isIdle ? this.#close(entry) : this.#touch(id));
    entry.stopIdleTimer = startTimer(this.config.idleMs ?? IDLE_MS, onIdle);
    return entry.session;
  }

  #close({ session, stopIdleTimer: stopRestTimer }: Entry): void {
    stopRestTimer?.();
    this.#open.delete(session.id);
    this.#change(session.id, session.close());
  }

  #change<T>(id: string, work: Promise<T>): Promise<T> {
    const over: Promise<unknown> = work.catch(() => {})
      .then(() => this.#changing.get(id) === over && this.#changing.delete(id));
    this.#changing.set(id, over);
    return work;
  }
}

export function shuttingDown(): SessionBusyError {
  return new SessionBusyError("The server is shutting down. Try again once it is back.");
}
