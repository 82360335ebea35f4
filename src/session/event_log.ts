import type { EventBody, EventType, SessionEvent } from "../protocol/events.ts";
import { emptyOutcome } from "../protocol/outcome.ts";
import { type Scrub, scrubStrings } from "../safety/scrubber.ts";
import type { Store } from "../store/store.ts";
import { startTimer } from "../util/time.ts";
import type { Listener } from "./client.ts";

const BATCH_MS = 50;

/** Someone is waiting for these. */
const URGENT: readonly EventType[] = [
  "session.status",
  "permission.requested",
  "question.asked",
  "command.finished",
  "turn.finished",
  "turn.cancelled",
  "session.ended",
];

/** What the model wrote is stored as it is, because a command is approved by its exact text. All else is scrubbed. */
const BY_MODEL = /^(?:message\.|reasoning\.|tool\.requested|permission\.requested|question\.asked)/;

type Pending = EventBody & { ts: string; turn: string | null };

/** Numbers a session's events, merges deltas, stores the events in batches and then passes them to the listeners. */
export class EventLog {
  readonly #listeners = new Set<Listener>();
  #pending: Pending[] = [];
  #unsaved: SessionEvent[] = [];
  #seq: number;
  #cancelTimer: (() => void) | undefined;
  #flushing = false;

  /** `isStored` is false until a new session's first turn, so that a session without turns leaves nothing behind. */
  constructor(
    private readonly store: Store,
    private readonly session: string,
    private readonly isStored: () => boolean,
    private readonly scrub: Scrub,
  ) {
    this.#seq = isStored() ? store.events.lastSeq(session) : 0;
  }

  subscribe(listener: Listener): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  add(body: EventBody, turn: string | null): void {
    const last = this.#pending.at(-1);
    const merged = last?.turn === turn ? merge(last, body) : undefined;
    if (last && merged) last.data = merged;
    else this.#pending.push({ ...body, ts: new Date().toISOString(), turn });
    // A turn's warning may be about the request that is about to be sent.
    if (URGENT.includes(body.type) || (turn && body.type === "warning")) this.#flush();
    else this.#cancelTimer ??= startTimer(BATCH_MS, () => this.#flush());
  }

  /** Keeps the prompt of a turn that has started out of every replay. */
  dropPrompt(turn: string): void {
    this.#flush();
    this.#unsaved = this.#unsaved.map((event) =>
      event.turn === turn && event.type === "turn.started" ? { ...event, data: { ...event.data, prompt: "" } } : event
    );
    this.store.events.dropPrompt(this.session, turn);
  }

  #flush(): void {
    // A listener may answer at once. What that emits must wait for the rest of the batch.
    if (this.#flushing) return;
    this.#flushing = true;
    try {
      while (this.#pending.length) {
        const events = this.#pending.splice(0).map(({ ts, turn, ...body }): SessionEvent => (
          { v: 1, seq: ++this.#seq, ts, session: this.session, turn, ...body }
        ));
        this.#save(events);
        for (const event of events) this.#listeners.forEach((listener) => listener(event));
      }
    } finally {
      this.#flushing = false;
      this.#cancelTimer?.();
      this.#cancelTimer = undefined;
    }
  }

  #save(events: SessionEvent[]): void {
    for (const event of events) {
      const data = BY_MODEL.test(event.type) ? event.data : scrubStrings(event.data, this.scrub);
      const answer = "result" in event.data && { result: event.data.result };
      this.#unsaved.push({ ...event, data: { ...data, ...answer } } as SessionEvent);
    }
    if (!this.isStored()) return;
    try {
      this.store.db.transaction(() => {
        for (const event of this.#unsaved) this.store.events.add(event);
        if (events.some(({ type }) => type === "turn.started")) this.store.events.prune(this.session);
      });
      this.#unsaved = [];
    } catch {
      // They are retried with the next batch. Listeners must get them anyway: one may say that the disk is full.
    }
  }
}

function merge(last: EventBody, next: EventBody): EventBody["data"] | undefined {
  if (next.type === "tool.output" && last.type === next.type && last.data.id === next.data.id) {
    return { id: last.data.id, text: last.data.text + next.data.text };
  }
  if ((next.type === "message.delta" || next.type === "reasoning.delta") && last.type === next.type) {
    return { text: last.data.text + next.data.text };
  }
  return undefined;
}

/**
 * Stores an end for the turn that a crash left open, without telling listeners, which never saw it begin. A reader may
 * call this too, and `isAbandoned` then says whether the session still has no owner.
 */
export function closeAbandonedTurn({ events, db }: Store, session: string, isAbandoned = (): boolean => true): void {
  const lastOfOpenTurn = (): SessionEvent | undefined => {
    const last = events.lastOfTurn(session);
    return last?.type === "turn.finished" || last?.type === "turn.cancelled" ? undefined : last;
  };
  if (!lastOfOpenTurn() || !isAbandoned()) return;
  // This is checked again under the write lock, because another process may have got there first.
  db.transaction(() => {
    const last = isAbandoned() && lastOfOpenTurn();
    if (!last) return;
    events.add({
      ...last,
      seq: events.lastSeq(session) + 1,
      type: "turn.cancelled",
      data: emptyOutcome("interrupted", "kolk exited before the turn finished."),
    });
  });
}
