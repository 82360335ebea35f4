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
  /** 1 for a turn that only planned. */
  planned: number;
  /** How many characters at the end of the prompt were piped in. */
  piped: number;
}

/** What it takes, beside its prompt, to run a turn again as it was meant. */
export interface TurnFlags {
  plan?: boolean;
  piped?: number;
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

  /** For a turn that left no trace. */
  discard(session: string, turn: string): void {
    this.db.run("DELETE FROM checkpoints WHERE session = ? AND turn = ?", session, turn);
  }

  /** The turns that are part of the conversation, newest first. */
  active(session: string): Checkpoint[] {
    return this.db.all("SELECT * FROM checkpoints WHERE session = ? AND state <> 'undone' ORDER BY id DESC", session);
  }

  /** How the session's first standing prompts begin, the oldest first. */
  firstPrompts(session: string): string[] {
    return this.db.all<{ start: string }>(
      "SELECT substr(prompt, 1, 2000) start FROM checkpoints WHERE session = ? AND state <> 'undone' ORDER BY id LIMIT 50",
      session,
    ).map(({ start }) => start);
  }

  /** The newest first, each once. */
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

  /** Newest first. */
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

  /** Keeps the turn that was undone last, in place of any before it, where a new turn does not end it. */
  shelve(session: string): void {
    this.db.transaction(() => {
      this.dropShelved(session);
      this.#move(this.reversals(session)[0], shelfOf(session));
    });
  }

  shelved(session: string): Checkpoint | undefined {
    return this.#turnOf(this.reversals(shelfOf(session))[0]);
  }

  /** Makes the shelved turn the only one to redo. One that was undone from the same point takes its place. */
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

/** Stands for the session in the reversal of a turn that a retry has replaced. */
export function shelfOf(session: string): string {
  return `shelf of ${session}`;
}
