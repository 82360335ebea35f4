import type { SessionCommand } from "../protocol/commands.ts";
import { parseJson } from "../util/validate.ts";
import type { Database } from "./database.ts";

/** Commands that other processes leave for a session's owner. */
export class CommandInbox {
  constructor(private readonly db: Database) {}

  /** Gives the id by which to withdraw it. */
  post(session: string, command: SessionCommand): number {
    return this.db.insert("INSERT INTO inbox (session, command) VALUES (?, ?)", session, JSON.stringify(command));
  }

  holds(id: number): boolean {
    return this.db.get("SELECT 1 FROM inbox WHERE id = ?", id) !== undefined;
  }

  /** False where the owner has taken it already. */
  withdraw(id: number): boolean {
    return this.db.run("DELETE FROM inbox WHERE id = ?", id) > 0;
  }

  /** Removes and gives the waiting commands, oldest first. They are unchecked: another version may have written them. */
  take(session: string): unknown[] {
    // Looking first keeps an idle session from taking the write lock.
    if (!this.db.get("SELECT 1 FROM inbox WHERE session = ?", session)) return [];
    return this.db.all<{ id: number; command: string }>(
      "DELETE FROM inbox WHERE session = ? RETURNING id, command",
      session,
    )
      .sort((a, b) => a.id - b.id)
      .map(({ command }) => parseJson(command));
  }
}
