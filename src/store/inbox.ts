import type { SessionCommand } from "../protocol/commands.ts";
import { parseJson } from "../util/validate.ts";
import type { Database } from "./database.ts";

/** Queues commands from other processes for the process that owns a session. */
export class CommandInbox {
  constructor(private readonly db: Database) {}

  /** Returns an id for `withdraw`. */
  post(session: string, command: SessionCommand): number {
    return this.db.insert("INSERT INTO inbox (session, command) VALUES (?, ?)", session, JSON.stringify(command));
  }

  holds(id: number): boolean {
    return this.db.get("SELECT 1 FROM inbox WHERE id = ?", id) !== undefined;
  }

  /** Returns false if the owner has already taken the command. */
  withdraw(id: number): boolean {
    return this.db.run("DELETE FROM inbox WHERE id = ?", id) > 0;
  }

  /** Removes and returns the queued commands, oldest first. Validate them: another version may have written them. */
  take(session: string): unknown[] {
    // Checking first keeps an idle session from taking the write lock.
    if (!this.db.get("SELECT 1 FROM inbox WHERE session = ?", session)) return [];
    return this.db.all<{ id: number; command: string }>(
      "DELETE FROM inbox WHERE session = ? RETURNING id, command",
      session,
    )
      .sort((a, b) => a.id - b.id)
      .map(({ command }) => parseJson(command));
  }
}
