import type { SessionEvent } from "../protocol/events.ts";
import type { Database } from "./database.ts";

/** How many of a session's newest events can be replayed. */
export const EVENTS_KEPT = 10_000;
const EVERY_ROW = -1;

/** A serialized event, as it is stored and sent to clients. */
export interface Frame {
  seq: number;
  text: string;
}

/** Stores each session's events, so that clients can replay them. */
export class EventTable {
  constructor(private readonly db: Database) {}

  add(event: SessionEvent): void {
    const sql = "INSERT INTO events (session, seq, frame) VALUES (?, ?, ?)";
    this.db.run(sql, event.session, event.seq, JSON.stringify(event));
  }

  lastSeq(session: string): number {
    return this.db.get<{ seq: number | null }>("SELECT max(seq) AS seq FROM events WHERE session = ?", session)?.seq ??
      0;
  }

  lastOfTurn(session: string): SessionEvent | undefined {
    return this.#newest(session, "frame ->> 'turn' IS NOT NULL");
  }

  /** Returns the newest event that starts a turn or replaces the conversation. */
  lastFreshStart(session: string): SessionEvent | undefined {
    return this.#newest(
      session,
      "frame ->> 'type' = 'turn.started' OR frame ->> '$.data.effect.kind' = 'reload' OR frame ->> '$.data.reload'",
    );
  }

  lastOfPrompt(session: string, id: string): SessionEvent | undefined {
    const isPrompt = "frame ->> 'type' LIKE 'permission.%' OR frame ->> 'type' LIKE 'question.%'";
    return this.#newest(session, `frame ->> '$.data.id' = ? AND (${isPrompt})`, id);
  }

  frames(session: string, after: number, limit: number): Frame[] {
    const sql = "SELECT seq, frame AS text FROM events WHERE session = ? AND seq > ? ORDER BY seq LIMIT ?";
    return this.db.all<Frame>(sql, session, after, limit);
  }

  after(session: string, seq: number): SessionEvent[] {
    return this.frames(session, seq, EVERY_ROW).map(({ text }) => JSON.parse(text) as SessionEvent);
  }

  dropPrompt(session: string, turn: string): void {
    const sql = `UPDATE events SET frame = json_set(frame, '$.data.prompt', '')
      WHERE session = ? AND frame ->> 'turn' = ? AND frame ->> 'type' = 'turn.started'`;
    this.db.run(sql, session, turn);
  }

  /** The newest event is always kept, because numbering continues from it. */
  prune(session: string, kept = EVENTS_KEPT): void {
    this.db.run("DELETE FROM events WHERE session = ? AND seq <= ?", session, this.lastSeq(session) - kept);
  }

  #newest(session: string, condition: string, ...values: string[]): SessionEvent | undefined {
    const sql = `SELECT frame FROM events WHERE session = ? AND (${condition}) ORDER BY seq DESC LIMIT 1`;
    const row = this.db.get<{ frame: string }>(sql, session, ...values);
    return row && JSON.parse(row.frame) as SessionEvent;
  }
}
