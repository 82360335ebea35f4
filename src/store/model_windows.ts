import type { Database } from "./database.ts";

const LOCAL_USE = "a local model was used";

/** One `num_ctx` per endpoint and model, for all processes, because a change makes Ollama reload the model. */
export class ModelWindows {
  constructor(private readonly db: Database) {}

  get(endpoint: string, model: string): number | undefined {
    const sql = "SELECT num_ctx FROM model_windows WHERE endpoint = ? AND model = ?";
    return this.db.get<{ num_ctx: number }>(sql, endpoint, model)?.num_ctx;
  }

  noteLocalUse(): void {
    if (!this.hasSeenLocalUse()) this.db.run("INSERT OR IGNORE INTO notices (notice) VALUES (?)", LOCAL_USE);
  }

  /** A window on loopback also tells, for the use that came before it was noted. */
  hasSeenLocalUse(): boolean {
    const sql = `SELECT 1 FROM notices WHERE notice = ? UNION
      SELECT 1 FROM model_windows WHERE endpoint LIKE '%//127.%' OR endpoint LIKE '%//localhost%'`;
    return this.db.get(sql, LOCAL_USE) !== undefined;
  }

  /** Whether a model of this Ollama has ever been used. */
  hasAny(endpoint: string): boolean {
    return this.db.get("SELECT 1 FROM model_windows WHERE endpoint = ?", endpoint) !== undefined;
  }

  /** Stores `proposed`, unless another process was first, and gives the window that holds. */
  settle(endpoint: string, model: string, proposed: number): number {
    const sql = "INSERT OR IGNORE INTO model_windows (endpoint, model, num_ctx) VALUES (?, ?, ?)";
    this.db.run(sql, endpoint, model, proposed);
    return this.get(endpoint, model) ?? proposed;
  }
}
