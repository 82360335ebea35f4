import type { Database } from "./database.ts";

/** One `num_ctx` per endpoint and model, for all processes, because a change makes Ollama reload the model. */
export class ModelWindows {
  constructor(private readonly db: Database) {}

  /** Gives the stored window. Where there is none yet, `proposed` becomes it. */
  settle(endpoint: string, model: string, proposed: number): number {
    const stored = (): number | undefined =>
      this.db.get<{ num_ctx: number }>(
        "SELECT num_ctx FROM model_windows WHERE endpoint = ? AND model = ?",
        endpoint,
        model,
      )
        ?.num_ctx;
    if (stored() === undefined) {
      this.db.run(
        "INSERT OR IGNORE INTO model_windows (endpoint, model, num_ctx) VALUES (?, ?, ?)",
        endpoint,
        model,
        proposed,
      );
    }
    return stored() ?? proposed;
  }
}
