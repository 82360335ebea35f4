import type { Database } from "./database.ts";
import type { Change, Effects } from "./snapshots/change.ts";

const EXPIRED = "The snapshots of this turn have been pruned, so its files cannot be restored.";

/** A command whose changes are not recorded yet. If kolk is killed, they can be recovered from `tree`. */
export interface OpenCommand {
  id: number;
  owner: string;
  project: string;
  /** The snapshot taken before the command. */
  tree: string;
  seenAt: number;
}

/** A journal records changes before they are applied, so that they can be completed after a crash. */
export type Journal = "restore" | "turn";

interface Row {
  changes: string;
  gaps: string;
  concurrent: string;
  /** Nonzero if content was lost. */
  harm: number;
}

/** Records the file changes of tool calls and restores. An `owner` is a turn or a restore. */
export class ChangeLog {
  constructor(private readonly db: Database, private readonly now: () => number) {}

  add(owner: string, project: string, effects: Effects, tree: string | null = null): number {
    return this.db.insert(
      `INSERT INTO file_changes (changes, gaps, concurrent, harm, owner, project, created_at, tree)
       VALUES (?, ?, ?, ?, ?, ?, ?, ?)`,
      ...[...columnsOf(effects), owner, project, this.now(), tree],
    );
  }

  /** A call's entry is written before it runs, in case kolk is killed, and is then replaced with the actual changes. */
  replace(id: number, effects: Effects): void {
    const sql = "UPDATE file_changes SET changes = ?, gaps = ?, concurrent = ?, harm = ?, tree = NULL WHERE id = ?";
    this.db.run(sql, ...columnsOf(effects), id);
  }

  entry(id: number): Effects {
    return effectsOf(this.db.all("SELECT * FROM file_changes WHERE id = ?", id));
  }

  remove(id: number): void {
    this.db.run("DELETE FROM file_changes WHERE id = ?", id);
  }

  of(owner: string): Effects {
    return effectsOf(this.db.all("SELECT * FROM file_changes WHERE owner = ? ORDER BY id", owner));
  }

  /** Returns the changes that any session recorded for the project after entry `id`. */
  since(id: number, project: string): Change[] {
    return effectsOf(this.db.all("SELECT * FROM file_changes WHERE id > ? AND project = ? ORDER BY id", id, project))
      .changes;
  }

  openCommands(): OpenCommand[] {
    return this.db.all("SELECT id, owner, project, tree, created_at AS seenAt FROM file_changes WHERE tree NOT NULL");
  }

  /** Returns the open commands that a killed process left in this session. */
  interruptedIn(session: string): OpenCommand[] {
    const isOwn = ({ owner }: OpenCommand): boolean =>
      this.db.get("SELECT 1 FROM checkpoints WHERE session = ? AND turn = ?", session, owner) !== undefined;
    return this.openCommands().filter(isOwn);
  }

  noteRunning(id: number): void {
    this.db.run("UPDATE file_changes SET created_at = ? WHERE id = ?", this.now(), id);
  }

  /** Lists the owners that still have changes, each with the time of its latest. */
  owners(): { owner: string; at: number }[] {
    return this.db.all(
      "SELECT owner, max(created_at) AS at FROM file_changes WHERE changes <> '[]' OR concurrent <> '[]' GROUP BY owner",
    );
  }

  expire(owner: string): void {
    const sql = "UPDATE file_changes SET changes = ?, gaps = ?, concurrent = ?, harm = ? WHERE owner = ?";
    this.db.run(sql, ...columnsOf({ changes: [], gaps: [EXPIRED], lost: true }), owner);
  }

  expireCommand(id: number): void {
    this.replace(id, { changes: [], gaps: [EXPIRED], lost: true });
  }

  /** Returns the id of the entry to remove once the changes are applied. */
  journal(kind: Journal, session: string, changes: Change[]): number {
    return this.add(journalOwner(kind, session), "", { changes, gaps: [] });
  }

  journaled(kind: Journal, session: string): Change[] {
    return this.of(journalOwner(kind, session)).changes;
  }

  /** Replaces a journal's entries with `rest`. */
  settleJournal(kind: Journal, session: string, rest: Change[] = []): void {
    this.db.transaction(() => {
      this.forget(journalOwner(kind, session));
      if (rest.length) this.journal(kind, session, rest);
    });
  }

  forget(owner: string): void {
    this.db.run("DELETE FROM file_changes WHERE owner = ?", owner);
  }
}

function journalOwner(kind: Journal, session: string): string {
  return `${kind} of ${session}`;
}

function columnsOf({ changes, gaps, concurrent = [], lost }: Effects): (string | number)[] {
  return [JSON.stringify(changes), JSON.stringify(gaps), JSON.stringify(concurrent), lost ? 1 : 0];
}

function effectsOf(rows: readonly Row[]): Effects {
  return {
    changes: rows.flatMap(({ changes }) => JSON.parse(changes) as Change[]),
    gaps: rows.flatMap(({ gaps }) => JSON.parse(gaps) as string[]),
    concurrent: rows.flatMap(({ concurrent }) => JSON.parse(concurrent) as Change[]),
    lost: rows.some(({ harm }) => harm > 0),
  };
}
