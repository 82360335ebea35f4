import type { Database } from "./database.ts";

export interface Memory {
  id: number;
  content: string;
  category: string;
  /** From 0 to 1. */
  importance: number;
  /** The project that the memory belongs to, or null for a memory about the user. */
  project: string | null;
  created_at: number;
}

const COLUMNS = "id, content, category, importance, project, created_at";
/** Only memories in this category apply to every project. */
export const USER_CATEGORY = "user";
const KNOWN_IN = `present AND coalesce(project = ?1, category = '${USER_CATEGORY}')`;

/** Stores the model's long-term memories. Changes are tagged with their turn, so that undo reverts them. */
export class Memories {
  constructor(private readonly db: Database, private readonly now: () => number) {}

  knownIn(project: string, limit = -1): Memory[] {
    return this.db.all(`SELECT ${COLUMNS} FROM memories WHERE ${KNOWN_IN} ORDER BY id DESC LIMIT ?2`, project, limit);
  }

  /** Lists memories that 0.1.0 saved in a since-deleted session. Their project is unknown, so no model receives them. */
  unassigned(): Memory[] {
    const sql = `SELECT ${COLUMNS} FROM memories WHERE present AND project IS NULL AND category <> ? ORDER BY id DESC`;
    return this.db.all(sql, USER_CATEGORY);
  }

  /** Replaces any memory with the same text. `turn` is omitted when the user saves one. */
  save({ content, category, importance, project }: Omit<Memory, "id" | "created_at">, turn?: string): number {
    const { db } = this;
    return db.transaction(() => {
      const sql = "SELECT id FROM memories WHERE present AND project IS ? AND lowercase(content) = lowercase(?)";
      for (const { id } of db.all<{ id: number }>(sql, project, content)) this.remove(id, turn);
      return db.insert(
        "INSERT INTO memories (content, category, importance, project, created_at, saved_in) VALUES (?, ?, ?, ?, ?, ?)",
        ...[content, category, importance, project, this.now(), turn ?? null],
      );
    });
  }

  /** Without a `turn`, the removal is permanent and includes earlier copies. */
  remove(id: number, turn?: string): void {
    if (turn) return void this.db.run("UPDATE memories SET present = 0, removed_in = ? WHERE id = ?", turn, id);
    this.db.run(
      `DELETE FROM memories WHERE id = ?1
       OR (NOT present AND lowercase(content) = (SELECT lowercase(content) FROM memories WHERE id = ?1))`,
      id,
    );
  }

  /** Returns the number of memories changed. */
  undo(turn: string): number {
    const sql = "UPDATE memories SET present = saved_in IS NOT ?1 WHERE ?1 IN (saved_in, removed_in)";
    return this.db.run(sql, turn);
  }

  redo(turn: string): number {
    const sql = "UPDATE memories SET present = removed_in IS NOT ?1 WHERE ?1 IN (saved_in, removed_in)";
    return this.db.run(sql, turn);
  }

  /** Returns the vectors made by this embedding model, by memory id. */
  vectors(project: string, model: string): Map<number, Float32Array> {
    const rows = this.db.all<{ id: number; vector: Uint8Array }>(
      `SELECT id, vector FROM memories WHERE ${KNOWN_IN} AND model = ?2`,
      ...[project, model],
    );
    return new Map(rows.map(({ id, vector }) => [id, new Float32Array(vector.slice().buffer)]));
  }

  withoutVector(model: string): Memory[] {
    return this.db.all(`SELECT ${COLUMNS} FROM memories WHERE present AND model IS NOT ? ORDER BY id DESC`, model);
  }

  setVector(id: number, model: string, vector: Float32Array): void {
    this.db.run("UPDATE memories SET model = ?, vector = ? WHERE id = ?", model, new Uint8Array(vector.buffer), id);
  }
}
