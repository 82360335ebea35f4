import type { SessionEvent } from "../protocol/events.ts";
import type { Database } from "./database.ts";

/** How many of a session's newest events can be replayed. */
export const EVENTS_KEPT = 10_000;
const EVERY_ROW = -1;
const TRANSIENT = ["%.delta", "%.progress", "tool.output", "session.%"]
  .map((type) => `frame ->> 'type' LIKE '${type}'`).join(" OR ");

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

  /** Returns the newest event about the approval or question with this id, or about any. */
  lastOfPrompt(session: string, id = ""): SessionEvent | undefined {
    const isPrompt = "frame ->> 'type' LIKE 'permission.%' OR frame ->> 'type' LIKE 'question.%'";
    return this.#newest(session, `? IN ('', frame ->> '$.data.id') AND (${isPrompt})`, id);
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

  /** Returns the stored events, preceded by what a transcript needs of the pruned ones. */
  all(session: string): SessionEvent[] {
    const sql = `SELECT seq, frame FROM past_events WHERE session = ?1
      UNION ALL SELECT seq, frame FROM events WHERE session = ?1 ORDER BY seq`;
    return this.db.all<{ frame: string }>(sql, session).map(({ frame }) => JSON.parse(frame) as SessionEvent);
  }

  /** The newest event is always kept, because numbering continues from it. */
  prune(session: string, kept = EVENTS_KEPT): void {
    const old = "FROM events WHERE session = ? AND seq <= ?";
    const values = [session, this.lastSeq(session) - kept];
    this.db.run(`INSERT INTO past_events SELECT * ${old} AND NOT (${TRANSIENT})`, ...values);
    this.db.run(`DELETE ${old}`, ...values);
  }

  /** Keeps only how each turn ended, which the messages do not record. */
  retire(session: string): void {
    this.prune(session, 1);
    const sql = "DELETE FROM past_events WHERE session = ? AND frame ->> 'type' NOT IN (?, ?)";
    this.db.run(sql, session, "turn.finished", "turn.cancelled");
  }

  #newest(session: string, condition: string, ...values: string[]): SessionEvent | undefined {
    const sql = `SELECT frame FROM events WHERE session = ? AND (${condition}) ORDER BY seq DESC LIMIT 1`;
    const row = this.db.get<{ frame: string }>(sql, session, ...values);
    return row && JSON.parse(row.frame) as SessionEvent;
  }
}
