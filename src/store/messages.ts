import type { Compaction, Message } from "../protocol/messages.ts";
import type { Database } from "./database.ts";

export interface MessageNode {
  id: number;
  message: Message;
}

/** What the model sees of a branch: the newest compaction's summary, if any, and the messages after it. */
export interface Branch {
  summary?: string;
  nodes: MessageNode[];
}

export interface SearchHit {
  session: string;
  text: string;
}

interface Row {
  id: number;
  role: string;
  body: string;
}

/** A tree of immutable messages. A session is a pointer to one of them. */
export class MessageTree {
  constructor(private readonly db: Database, private readonly now: () => number) {}

  add(parent: number | null, origin: { session: string; turn: string }, message: Message | Compaction): number {
    return this.db.insert(
      "INSERT INTO messages (parent, session, turn, created_at, role, body) VALUES (?, ?, ?, ?, ?, ?)",
      ...[parent, origin.session, origin.turn, this.now(), message.role, JSON.stringify(message)],
    );
  }

  /** Reads back from `head` no further than the newest compaction. */
  branch(head: number | null): Branch {
    const rows = this.db.all<Row>(
      `WITH RECURSIVE path AS (
         SELECT id, parent, role, body FROM messages WHERE id = ?
         UNION ALL
         SELECT m.id, m.parent, m.role, m.body FROM messages m JOIN path ON m.id = path.parent
         WHERE path.role <> 'compaction'
       ) SELECT id, role, body FROM path ORDER BY id`,
      head,
    );
    const [first, ...rest] = rows;
    if (first?.role !== "compaction") return { nodes: rows.map(toNode) };
    const { summary, keeps } = JSON.parse(first.body) as Compaction;
    const kept = this.db.all<Row>(
      "SELECT id, role, body FROM messages WHERE id IN (SELECT value FROM json_each(?)) ORDER BY id",
      JSON.stringify(keeps),
    );
    return { summary, nodes: [...kept, ...rest].map(toNode) };
  }

  /** The newest prompt or answer that holds `words`, for each session of a project. */
  search(project: string, words: string): SearchHit[] {
    return this.db.all<SearchHit>(
      `SELECT m.session, m.body ->> 'text' AS text, max(m.id) AS newest
       FROM sessions s JOIN messages m ON m.session = s.id
       WHERE s.project = ? AND m.role IN ('user', 'assistant') AND instr(lower(m.body ->> 'text'), lower(?))
       GROUP BY m.session ORDER BY newest DESC`,
      ...[project, words],
    );
  }
}

function toNode({ id, body }: Row): MessageNode {
  return { id, message: JSON.parse(body) as Message };
}
