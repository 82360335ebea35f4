import type { SessionEvent } from "../../protocol/events.ts";
import type { Frame } from "../../store/events.ts";
import type { Store } from "../../store/store.ts";
import { startTimer } from "../../util/time.ts";
import { closeAbandonedTurn } from "../event_log.ts";

export type { Frame };

const MAX_AT_ONCE = 64;
/** Another process does not say when it has stored an event. */
const POLL_MS = 200;

export interface FollowOptions {
  /** The last `seq` that the reader has. */
  after: number;
  /** Once this settles, the feed ends with the events that there are by then. */
  until?: Promise<unknown>;
}

/**
 * Streams sessions' events from the store at each reader's pace. Nothing is queued, so a slow or disconnected reader
 * costs the session nothing, and every transport gets the stored bytes.
 */
export class EventFeeds {
  /** By session, how to wake each reader that waits. */
  readonly #waiting = new Map<string, Set<() => void>>();
  #isClosed = false;

  constructor(private readonly store: Store) {}

  /** Yields an empty batch now and then while nothing happens, so that the reader can do its housekeeping. */
  async *follow(session: string, { after, until }: FollowOptions): AsyncGenerator<Frame[], void> {
    let last: number | undefined;
    let isDue = false;
    const settle = (): void => {
      isDue = true;
      this.wake(session);
    };
    until?.then(settle, settle);
    const { events } = this.store;
    let isQuiet = true;
    while (true) {
      if (isQuiet) this.#endAbandonedTurn(session);
      if (isDue || this.#isClosed) last ??= events.lastSeq(session);
      const frames = events.frames(session, after, MAX_AT_ONCE).filter(({ seq }) => seq <= (last ?? Infinity));
      const [first] = frames;
      if (!first && last !== undefined) return;
      isQuiet = !first && !await this.#waitForEvents(session);
      yield first && first.seq > after + 1 ? [gapBefore(first, after), ...frames] : frames;
      after = frames.at(-1)?.seq ?? after;
    }
  }

  wake(session: string): void {
    this.#waiting.get(session)?.forEach((wake) => wake());
  }

  /** Each feed ends with the events that there are. */
  close(): void {
    this.#isClosed = true;
    for (const session of this.#waiting.keys()) this.wake(session);
  }

  /** A reader would wait for ever for the end of a turn whose process was killed. */
  #endAbandonedTurn(session: string): void {
    try {
      closeAbandonedTurn(this.store, session, () => !this.store.isOwned(session));
    } catch {
      // What is stored can be read even from a full disk.
    }
  }

  /** Returns false on timeout. */
  #waitForEvents(session: string): Promise<boolean> {
    const waiting = this.#waiting.get(session) ?? new Set();
    this.#waiting.set(session, waiting);
    return new Promise((resolve) => {
      const wake = (isNews = true): void => {
        stopTimer();
        waiting.delete(wake);
        if (!waiting.size) this.#waiting.delete(session);
        resolve(isNews);
      };
      const stopTimer = startTimer(POLL_MS, () => wake(false));
      waiting.add(wake);
    });
  }
}

/** The warning takes the number of the last pruned event, so that the sequence continues without a break. */
function gapBefore(first: Frame, after: number): Frame {
  const { ts, session } = JSON.parse(first.text) as SessionEvent;
  const seq = first.seq - 1;
  const message = `Events ${after + 1} to ${seq} are no longer stored. The session's messages are still complete.`;
  const data = { message, pruned: seq - after };
  const event: SessionEvent = { v: 1, seq, ts, session, turn: null, type: "warning", data };
  return { seq, text: JSON.stringify(event) };
}
