import type { Database } from "./database.ts";
import { type Change, type Effects, HARM, type Harm } from "./snapshots/change.ts";

const EXPIRED = "The snapshots of this turn have been pruned, so its files cannot be restored.";

/** What calls and restores did to files. An `owner` is a turn, or a restore. */
export class ChangeLog {
  constructor(private readonly db: Database, private readonly now: () => number) {}

  add(owner: string, project: string, { changes, gaps, harm = HARM.none }: Effects): number {
    return this.db.insert(
      "INSERT INTO file_changes (owner, project, created_at, changes, gaps, harm) VALUES (?, ?, ?, ?, ?, ?)",
      ...[owner, project, this.now(), JSON.stringify(changes), JSON.stringify(gaps), harm],
    );
  }

  /** A call's entry is made before it runs, to stand if kolk is killed, and replaced by what it really did. */
  replace(id: number, { changes, gaps, harm = HARM.none }: Effects): void {
    const sql = "UPDATE file_changes SET changes = ?, gaps = ?, harm = ? WHERE id = ?";
    this.db.run(sql, JSON.stringify(changes), JSON.stringify(gaps), harm, id);
  }

  /** In the order in which they happened. */
  of(owner: string): Effects {
    const rows = this.db.all<{ changes: string; gaps: string; harm: Harm }>(
      "SELECT changes, gaps, harm FROM file_changes WHERE owner = ? ORDER BY id",
      owner,
    );
    return {
      changes: rows.flatMap(({ changes }) => JSON.parse(changes) as Change[]),
      gaps: rows.flatMap(({ gaps }) => JSON.parse(gaps) as string[]),
      harm: rows.reduce((worst: Harm, { harm }) => harm > worst ? harm : worst, HARM.none),
    };
  }

  /** What others have done in a project since this entry was made. */
  othersSince(id: number, project: string): Change[] {
    return this.db.all<{ changes: string }>(
      "SELECT changes FROM file_changes WHERE id > ? AND project = ?",
      id,
      project,
    )
      .flatMap(({ changes }) => JSON.parse(changes) as Change[]);
  }

  /** Those that still have changes, each with the time of its last. */
  owners(): { owner: string; at: number }[] {
    return this.db.all("SELECT owner, max(created_at) AS at FROM file_changes WHERE changes <> '[]' GROUP BY owner");
  }

  expire(owner: string): void {
    const sql = "UPDATE file_changes SET changes = '[]', gaps = ?, harm = ? WHERE owner = ?";
    this.db.run(sql, JSON.stringify([EXPIRED]), HARM.unwatched, owner);
  }

  /** Puts a session's restore on record before it begins. */
  start(session: string, changes: Change[]): void {
    this.add(restoreOf(session), "", { changes, gaps: [] });
  }

  unfinished(session: string): Effects {
    return this.of(restoreOf(session));
  }

  finish(session: string): void {
    this.forget(restoreOf(session));
  }

  forget(owner: string): void {
    this.db.run("DELETE FROM file_changes WHERE owner = ?", owner);
  }
}

function restoreOf(session: string): string {
  return `restore of ${session}`;
}
