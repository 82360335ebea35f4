import type { Effort, Mode, PromptKind } from "../protocol/choices.ts";
import type { Usage } from "../protocol/events.ts";
import type { PromptPrefix } from "../protocol/messages.ts";
import { oneLine } from "../util/text.ts";
import { shelfOf } from "./checkpoints.ts";
import type { Database } from "./database.ts";
import { SEEN_FILES } from "./session_facts.ts";

/** The settings that a resumed session keeps unless a flag overrides them. The permission tier is never kept. */
export interface Choices {
  mode: Mode;
  effort: Effort;
  model?: string;
  /** The server given with `--base-url`. */
  baseUrl?: string;
  /** The model that last answered, which is preferred on resume if none is named. */
  lastModel?: string;
  /** The user turned the sandbox on. False never overrides a setting that enables it. */
  sandbox?: boolean;
  plan?: boolean;
}

export type Activity = "idle" | "running" | "waiting";

export interface NewSession {
  id: string;
  project: string;
  cwd: string;
  title: string;
  choices: Choices;
  /** Set for a subagent's session, which is hidden from lists. */
  parent?: string | null;
}

export interface SessionRecord extends NewSession, Usage {
  created_at: number;
  updated_at: number;
  head: number | null;
  /** The last status that the owner wrote. It is stale if no process holds the session's lock. */
  status: Activity;
  /** The pending question, on one line. */
  pending: string | null;
}

type Row = Omit<SessionRecord, "choices"> & { choices: string };

export const TITLE_LENGTH = 60;
const SESSION_TABLES = [
  "checkpoints",
  "reversals",
  "events",
  "past_events",
  "preambles",
  "inbox",
  "quota_use",
  "session_facts",
];
const REPLAYABLE_MS = 30 * 24 * 3600 * 1000;
const NEWEST_FIRST = "ORDER BY updated_at DESC, rowid DESC";

/** Stores sessions, with their settings, usage and frozen prompt prefixes. */
export class SessionTable {
  constructor(private readonly db: Database, private readonly now: () => number) {}

  create({ id, project, cwd, title, choices, parent = null }: NewSession): void {
    this.db.run(
      "INSERT INTO sessions (id, project, cwd, title, choices, parent, created_at, updated_at) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
      ...[id, project, cwd, oneLine(title, TITLE_LENGTH), JSON.stringify(choices), parent, this.now(), this.now()],
    );
  }

  /** Creates a session with the same head. Messages are shared, not copied. */
  fork(from: string, id: string, title: string): void {
    this.db.transaction(() => {
      this.db.run(
        `INSERT INTO sessions (id, project, cwd, title, choices, head, created_at, updated_at)
         SELECT ?, project, cwd, ?, choices, head, ?, ? FROM sessions WHERE id = ?`,
        ...[id, oneLine(title, TITLE_LENGTH), this.now(), this.now(), from],
      );
      this.db.run(
        "INSERT INTO preambles (session, mode, body) SELECT ?, mode, body FROM preambles WHERE session = ?",
        ...[id, from],
      );
      this.db.run(
        "INSERT INTO session_facts SELECT ?, name, body FROM session_facts WHERE session = ? AND name = ?",
        ...[id, from, SEEN_FILES],
      );
      this.db.run(
        `INSERT INTO checkpoints (session, turn, prompt, head, state, planned, piped)
         SELECT ?, turn, prompt, head, state, planned, piped FROM checkpoints WHERE session = ? ORDER BY id`,
        ...[id, from],
      );
      this.db.run(
        `INSERT INTO kept_rules (scope, holder, rule, approved)
         SELECT scope, ?, rule, approved FROM kept_rules WHERE scope = 'session' AND holder = ? ORDER BY rowid`,
        ...[id, from],
      );
    });
  }

  get(id: string): SessionRecord | undefined {
    return this.#select("WHERE id = ?", id)[0];
  }

  startingWith(prefix: string): SessionRecord[] {
    return this.#select("WHERE substr(id, 1, length(?1)) = ?1", prefix);
  }

  /** Skips untitled sessions, which have had no turn. */
  latestIn(cwd: string): SessionRecord | undefined {
    return this.#select(`WHERE cwd = ? AND parent IS NULL AND title <> '' ${NEWEST_FIRST} LIMIT 1`, cwd)[0];
  }

  list(project?: string): SessionRecord[] {
    return project === undefined
      ? this.#select(`WHERE parent IS NULL ${NEWEST_FIRST}`)
      : this.#select(`WHERE project = ? AND parent IS NULL ${NEWEST_FIRST}`, project);
  }

  /** Lists the ids of sessions whose last recorded status is "running". */
  running(): string[] {
    return this.db.all<{ id: string }>("SELECT id FROM sessions WHERE status = 'running'").map(({ id }) => id);
  }

  /** Deletes a session, except for the messages and changes that it shares with a fork. */
  delete(id: string): void {
    const { db } = this;
    for (const child of this.#select("WHERE parent = ?", id)) this.delete(child.id);
    db.transaction(() => {
      db.run("DELETE FROM tasks WHERE run IN (SELECT id FROM runs WHERE session = ?)", id);
      db.run("DELETE FROM runs WHERE session = ?", id);
      db.run("DELETE FROM sessions WHERE id = ?", id);
      db.run("UPDATE reversals SET session = ? WHERE session = ?", id, shelfOf(id));
      db.run(
        `WITH RECURSIVE needed(id) AS (
           SELECT head FROM sessions UNION SELECT head FROM checkpoints WHERE session <> ?1
           UNION SELECT head FROM reversals WHERE session <> ?1
           UNION SELECT parent FROM messages JOIN needed USING (id)
         ) DELETE FROM messages
         WHERE session NOT IN (SELECT id FROM sessions) AND id NOT IN (SELECT id FROM needed WHERE id NOT NULL)`,
        id,
      );
      db.run(
        `DELETE FROM file_changes WHERE owner IN (
           SELECT turn FROM checkpoints WHERE session = ?1 EXCEPT SELECT turn FROM checkpoints WHERE session <> ?1
           UNION SELECT owner FROM reversals WHERE session = ?1)`,
        id,
      );
      db.run("DELETE FROM kept_rules WHERE scope = 'session' AND holder = ?", id);
      for (const table of SESSION_TABLES) {
        db.run(`DELETE FROM ${table} WHERE session = ?`, id);
      }
    });
  }

  rename(id: string, title: string): void {
    this.db.run("UPDATE sessions SET title = ? WHERE id = ?", oneLine(title, TITLE_LENGTH), id);
  }

  move(id: string, project: string, cwd: string): void {
    this.db.run("UPDATE sessions SET project = ?, cwd = ? WHERE id = ?", project, cwd, id);
  }

  setChoices(id: string, choices: Choices): void {
    this.db.run("UPDATE sessions SET choices = ? WHERE id = ?", JSON.stringify(choices), id);
  }

  setHead(id: string, head: number | null): void {
    this.db.run("UPDATE sessions SET head = ?, replayable = 1, updated_at = ? WHERE id = ?", head, this.now(), id);
  }

  setActivity(id: string, status: Activity, pending: string | null = null): void {
    this.db.run("UPDATE sessions SET status = ?, pending = ? WHERE id = ?", status, pending, id);
  }

  /** Returns, once each, the sessions idle long enough to prune their events. Messages are never pruned. */
  retireIdle(): string[] {
    const sql = "UPDATE sessions SET replayable = 0 WHERE replayable AND updated_at < ? RETURNING id";
    return this.db.all<{ id: string }>(sql, this.now() - REPLAYABLE_MS).map(({ id }) => id);
  }

  addUsage(id: string, usage: Usage): void {
    this.db.run(
      `UPDATE sessions SET input_tokens = input_tokens + ?, output_tokens = output_tokens + ?, cost_usd = cost_usd + ?
       WHERE id = ?`,
      ...[usage.input_tokens, usage.output_tokens, usage.cost_usd, id],
    );
  }

  quotaUse(id: string): string | undefined {
    return this.db.get<{ body: string }>("SELECT body FROM quota_use WHERE session = ?", id)?.body;
  }

  setQuotaUse(id: string, body: string): void {
    this.db.run("REPLACE INTO quota_use (session, body) VALUES (?, ?)", id, body);
  }

  prefix(id: string, mode: PromptKind): PromptPrefix | undefined {
    const row = this.db.get<{ body: string }>("SELECT body FROM preambles WHERE session = ? AND mode = ?", id, mode);
    if (!row) return undefined;
    const { plain, ...prefix } = JSON.parse(row.body) as PromptPrefix & { plain?: boolean };
    return plain ? { ...prefix, guided: true } : prefix;
  }

  /** The stored prefix is used for this session and mode from now on, even by later versions of kolk. */
  freezePrefix(id: string, mode: PromptKind, prefix: PromptPrefix): PromptPrefix {
    // The stored name of `guided` is `plain`.
    const body = JSON.stringify({ ...prefix, guided: undefined, plain: prefix.guided });
    this.db.run("INSERT INTO preambles (session, mode, body) VALUES (?, ?, ?)", id, mode, body);
    return prefix;
  }

  #select(clause: string, ...values: string[]): SessionRecord[] {
    return this.db.all<Row>(`SELECT * FROM sessions ${clause}`, ...values)
      .map((row) => ({ ...row, choices: JSON.parse(row.choices) as Choices }));
  }
}
