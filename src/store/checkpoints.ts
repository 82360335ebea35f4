import type { Database } from "./database.ts";

/** The state of a session at the start of a turn. */
export interface Checkpoint {
  id: number;
  turn: string;
  prompt: string;
  /** The last message before the turn. */
  head: number | null;
  /** `rewound` means that only its files were reverted; `undone` that its messages were too. */
  state: "done" | "rewound" | "undone";
  /** 1 if the turn ran in plan mode. */
  planned: number;
  /** How many characters at the end of the prompt were piped in. */
  piped: number;
}

/** What is needed besides the prompt to retry a turn. */
export interface TurnFlags {
  plan?: boolean;
  piped?: number;
}

/** Records an undone turn, with everything needed to redo it. */
export interface Reversal {
  /** The change log owner under which the undo's file changes are stored. */
  owner: string;
  checkpoint: number;
  /** The checkpoint's state and the session's head before the undo. */
  state: Checkpoint["state"];
  head: number | null;
}

/** Stores each session's turns and its redo stack. */
export class TurnCheckpoints {
  constructor(private readonly db: Database) {}

  /** Starting a turn clears the redo stack. */
  begin(session: string, turn: string, prompt: string, head: number | null, { plan, piped = 0 }: TurnFlags = {}): void {
    const { db } = this;
    db.transaction(() => {
      this.#forget(session);
      db.run(
        "INSERT INTO checkpoints (session, turn, prompt, head, planned, piped) VALUES (?, ?, ?, ?, ?, ?)",
        ...[session, turn, prompt.toWellFormed(), head, plan ? 1 : 0, piped],
      );
    });
  }

  /** Removes the checkpoint of a turn that had no effect. */
  discard(session: string, turn: string): void {
    this.db.run("DELETE FROM checkpoints WHERE session = ? AND turn = ?", session, turn);
  }

  /** Lists the turns that have not been undone, newest first. */
  active(session: string): Checkpoint[] {
    return this.db.all("SELECT * FROM checkpoints WHERE session = ? AND state <> 'undone' ORDER BY id DESC", session);
  }

  undoneTurns(session: string): string[] {
    const sql = "SELECT turn FROM checkpoints WHERE session = ? AND state = 'undone'";
    return this.db.all<{ turn: string }>(sql, session).map(({ turn }) => turn);
  }

  /** Returns the beginnings of the session's first active prompts, oldest first. */
  firstPrompts(session: string): string[] {
    return this.db.all<{ start: string }>(
      "SELECT substr(prompt, 1, 2000) start FROM checkpoints WHERE session = ? AND state <> 'undone' ORDER BY id LIMIT 50",
      session,
    ).map(({ start }) => start);
  }

  /** Lists a project's distinct prompts, newest first. */
  promptsIn(project: string, limit: number): string[] {
    return this.db.all<{ prompt: string }>(
      `SELECT prompt FROM checkpoints c JOIN sessions s ON s.id = c.session
       WHERE s.project = ? AND length(prompt) < 20000 GROUP BY prompt ORDER BY max(c.id) DESC LIMIT ?`,
      ...[project, limit],
    ).map(({ prompt }) => prompt);
  }

  get(id: number): Checkpoint | undefined {
    return this.db.get("SELECT * FROM checkpoints WHERE id = ?", id);
  }

  reversals(session: string): Reversal[] {
    return this.db.all("SELECT * FROM reversals WHERE session = ? ORDER BY rowid DESC", session);
  }

  undo(session: string, { owner, checkpoint, state, head }: Reversal, to: Checkpoint["state"]): void {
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

  /** Moves the last undone turn to a one-slot shelf, where it survives the start of a new turn. */
  shelve(session: string): void {
    this.db.transaction(() => {
      this.dropShelved(session);
      this.#move(this.reversals(session)[0], shelfOf(session));
    });
  }

  shelved(session: string): Checkpoint | undefined {
    return this.#turnOf(this.reversals(shelfOf(session))[0]);
  }

  /** Makes the shelved turn the only one to redo. A turn undone from the same point takes its place on the shelf. */
  unshelve(session: string): void {
    this.db.transaction(() => {
      const [[shelved], [last]] = [this.reversals(shelfOf(session)), this.reversals(session)];
      if (this.#turnOf(last)?.head === this.#turnOf(shelved)?.head) this.#move(last, shelfOf(session));
      this.#forget(session);
      this.#move(shelved, session);
    });
  }

  dropShelved(session: string): void {
    this.#forget(shelfOf(session));
  }

  #turnOf(reversal: Reversal | undefined): Checkpoint | undefined {
    return reversal && this.get(reversal.checkpoint);
  }

  #move(reversal: Reversal | undefined, stack: string): void {
    if (reversal) this.db.run("UPDATE reversals SET session = ? WHERE owner = ?", stack, reversal.owner);
  }

  #forget(stack: string): void {
    for (const { owner } of this.reversals(stack)) this.db.run("DELETE FROM file_changes WHERE owner = ?", owner);
    this.db.run("DELETE FROM reversals WHERE session = ?", stack);
  }

  #setState(id: number, state: Checkpoint["state"]): void {
    this.db.run("UPDATE checkpoints SET state = ? WHERE id = ?", state, id);
  }
}

/** The pseudo session id under which a turn is kept after a retry has replaced it. */
export function shelfOf(session: string): string {
  return `shelf of ${session}`;
}
