import type { Database } from "./database.ts";

/** The file versions that the model has seen. They belong to the history, so a fork inherits them. */
export const SEEN_FILES = "seen_files";
export const REJECTED_TESTS = "rejected_tests";

/** A key-value store for session state, such as a paused turn or a vendor's thread. */
export class SessionFacts {
  constructor(private readonly db: Database) {}

  get(session: string, name: string): unknown {
    return this.db.getJson("SELECT body FROM session_facts WHERE session = ? AND name = ?", session, name);
  }

  inProject(project: string, name: string): { session: string; value: unknown }[] {
    return this.db.all<{ session: string; body: string }>(
      "SELECT session, body FROM session_facts JOIN sessions ON sessions.id = session WHERE project = ? AND name = ?",
      project,
      name,
    ).map(({ session, body }) => ({ session, value: JSON.parse(body) }));
  }

  /** An undefined value removes the entry. */
  set(session: string, name: string, value: unknown): void {
    if (value === undefined) this.db.run("DELETE FROM session_facts WHERE session = ? AND name = ?", session, name);
    else this.db.run("INSERT OR REPLACE INTO session_facts VALUES (?, ?, ?)", session, name, JSON.stringify(value));
  }
}
