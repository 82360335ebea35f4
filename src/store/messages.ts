import type { Compaction, Message } from "../protocol/messages.ts";
import type { Database } from "./database.ts";

export interface MessageNode {
  id: number;
  turn: string;
  message: Message;
}

export interface CompactionNode extends Compaction {
  id: number;
  parent: number | null;
}

/** What the model sees of a branch: the newest compaction, the messages that it keeps, and the messages after it. */
export interface Branch {
  compaction?: CompactionNode;
  nodes: MessageNode[];
}

export interface SearchHit {
  session: string;
  text: string;
}

interface Row {
  id: number;
  parent: number | null;
  turn: string;
  role: string;
  body: string;
  created_at: number;
}

/** Stores messages as an immutable tree. A session is a pointer to one of its nodes. */
export class MessageTree {
  constructor(private readonly db: Database, private readonly now: () => number) {}

  add(parent: number | null, origin: { session: string; turn: string }, message: Message | Compaction): number {
    return this.db.insert(
      "INSERT INTO messages (parent, session, turn, created_at, role, body) VALUES (?, ?, ?, ?, ?, ?)",
      ...[parent, origin.session, origin.turn, this.now(), message.role, JSON.stringify(message)],
    );
  }

  /** Reads back from `head` to the newest compaction. */
  branch(head: number | null): Branch {
    const rows = this.#path(head, "path.role <> 'compaction'");
    const [first, ...rest] = rows;
    if (first?.role !== "compaction") return { nodes: rows.map(toNode) };
    const compaction = { ...JSON.parse(first.body) as Compaction, id: first.id, parent: first.parent };
    const kept = this.db.all<Row>(
      "SELECT * FROM messages WHERE id IN (SELECT value FROM json_each(?)) ORDER BY id",
      JSON.stringify(compaction.keeps),
    ).map((row) => shorten(toNode(row), compaction.shortened?.[row.id]));
    return { compaction, nodes: [...kept, ...rest.map(toNode)] };
  }

  /** Returns every message that led to `head`, as if nothing had been compacted. */
  lineage(head: number | null): (MessageNode & { created_at: number })[] {
    return this.#path(head, "true").filter(({ role }) => role !== "compaction")
      .map((row) => ({ ...toNode(row), created_at: row.created_at }));
  }

  #path(head: number | null, condition: string): Row[] {
    return this.db.all<Row>(
      `WITH RECURSIVE path AS (
         SELECT * FROM messages WHERE id = ?
         UNION ALL
         SELECT m.* FROM messages m JOIN path ON m.id = path.parent
         WHERE ${condition}
       ) SELECT * FROM path ORDER BY id`,
      head,
    );
  }

  /** Finds the newest prompt or answer that contains `words` in each of a project's sessions. */
  search(project: string, words: string): SearchHit[] {
    return this.db.all<SearchHit>(
      `SELECT m.session, m.body ->> 'text' AS text, max(m.id) AS newest
       FROM sessions s JOIN messages m ON m.session = s.id
       WHERE s.project = ? AND m.role IN ('user', 'assistant') AND instr(lowercase(m.body ->> 'text'), lowercase(?))
       GROUP BY m.session ORDER BY newest DESC`,
      ...[project, words],
    );
  }
}

/** Applies a compaction's replacement text, if there is one. */
export function shorten(node: MessageNode, text: string | undefined): MessageNode {
  if (text === undefined) return node;
  const { message } = node;
  const dropped = message.role === "assistant" ? { reasoning: undefined } : { attached: undefined };
  return { ...node, message: { ...message, text, ...dropped } };
}

function toNode({ id, turn, body }: Row): MessageNode {
  return { id, turn, message: JSON.parse(body) as Message };
}
