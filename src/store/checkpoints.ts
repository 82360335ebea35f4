import type { Database } from "./database.ts";

/** The start of a turn. */
export interface Checkpoint {
  id: number;
  turn: string;
  prompt: string;
  /** The session's last message before it. */
  head: number | null;
  /** `rewound` is for its files alone, and `undone` for its conversation too. */
  state: "done" | "rewound" | "undone";
}

/** That a turn was taken back, with all that a redo needs. */
export interface Reversal {
  /** What it did to files is in the change log under this name. */
  owner: string;
  checkpoint: number;
  /** The checkpoint's state and the session's head before it. */
  state: Checkpoint["state"];
  head: number | null;
}

/** Each session's turns, and the stack of those that were taken back. */
export class Checkpoints {
  constructor(private readonly db: Database) {}

  /** A new turn leaves nothing to redo. */
  begin(session: string, turn: string, prompt: string, head: number | null): void {
    const { db } = this;
    db.transaction(() => {
      for (const { owner } of this.reversals(session)) db.run("DELETE FROM file_changes WHERE owner = ?", owner);
      db.run("DELETE FROM reversals WHERE session = ?", session);
      db.run(
        "INSERT INTO checkpoints (session, turn, prompt, head) VALUES (?, ?, ?, ?)",
        ...[session, turn, prompt.toWellFormed(), head],
      );
    });
  }

  /** For a turn that left no trace. */
  discard(session: string, turn: string): void {
    this.db.run("DELETE FROM checkpoints WHERE session = ? AND turn = ?", session, turn);
  }

  /** The turns that are part of the conversation, newest first. */
  standing(session: string): Checkpoint[] {
    return this.db.all("SELECT * FROM checkpoints WHERE session = ? AND state <> 'undone' ORDER BY id DESC", session);
  }

  /** The newest first, each once. */
  promptsIn(project: string, most: number): string[] {
    return this.db.all<{ prompt: string }>(
      `SELECT prompt FROM checkpoints c JOIN sessions s ON s.id = c.session
       WHERE s.project = ? AND length(prompt) < 20000 GROUP BY prompt ORDER BY max(c.id) DESC LIMIT ?`,
      ...[project, most],
    ).map(({ prompt }) => prompt);
  }

  get(id: number): Checkpoint | undefined {
    return this.db.get("SELECT * FROM checkpoints WHERE id = ?", id);
  }

  /** Newest first. */
  reversals(session: string): Reversal[] {
    return this.db.all("SELECT * FROM reversals WHERE session = ? ORDER BY rowid DESC", session);
  }

  takeBack(session: string, { owner, checkpoint, state, head }: Reversal, to: Checkpoint["state"]): void {
    this.db.run(
      "INSERT INTO reversals (session, owner, checkpoint, state, head) VALUES (?, ?, ?, ?, ?)",
      ...[session, owner, checkpoint, state, head],
    );
    this.#setState(checkpoint, to);
  }

  redo({ owner, checkpoint, state }: Reversal): void {
    this.db.run("DELETE FROM reversals WHERE owner = ?", owner);
    this.#setState(checkpoint, state);
  }

  #setState(id: number, state: Checkpoint["state"]): void {
    this.db.run("UPDATE checkpoints SET state = ? WHERE id = ?", state, id);
  }
}
