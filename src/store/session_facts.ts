import type { Database } from "./database.ts";

/** The versions of files that the model knows. It belongs to the history, so a fork gets it too. */
export const SEEN_FILES = "seen_files";

/** What a session keeps for its next run, such as a paused turn or a vendor's thread. */
export class SessionFacts {
  constructor(private readonly db: Database) {}

  get(session: string, name: string): unknown {
    const row = this.db.get<{ body: string }>(
      "SELECT body FROM session_facts WHERE session = ? AND name = ?",
      session,
      name,
    );
    return row && JSON.parse(row.body);
  }

  /** What each of a project's sessions keeps under this name. */
  inProject(project: string, name: string): { session: string; value: unknown }[] {
    return this.db.all<{ session: string; body: string }>(
      "SELECT session, body FROM session_facts JOIN sessions ON sessions.id = session WHERE project = ? AND name = ?",
      project,
      name,
    ).map(({ session, body }) => ({ session, value: JSON.parse(body) }));
  }

  /** Undefined removes it. */
  set(session: string, name: string, value: unknown): void {
    if (value === undefined) this.db.run("DELETE FROM session_facts WHERE session = ? AND name = ?", session, name);
    else this.db.run("INSERT OR REPLACE INTO session_facts VALUES (?, ?, ?)", session, name, JSON.stringify(value));
  }
}
