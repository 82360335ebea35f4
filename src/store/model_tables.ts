import type { Database } from "./database.ts";

/** What `/localia check` found out about one model on one server. */
export interface Profile {
  /** How its calls arrived. */
  calls: "native" | "text" | "none";
  /** It does better with the tools described in the prompt than offered through the server. */
  toolsInPrompt: boolean;
  edits: { landed: number; tried: number };
  guided: boolean;
  /** Tokens a second. */
  reads?: number;
  writes?: number;
}

export class ModelProfiles {
  constructor(private readonly db: Database, private readonly now: () => number) {}

  get(endpoint: string, model: string): Profile | undefined {
    const row = this.db.get<{ body: string }>(
      "SELECT body FROM model_profiles WHERE endpoint = ? AND model = ?",
      endpoint,
      model,
    );
    return row && JSON.parse(row.body);
  }

  save(endpoint: string, model: string, profile: Profile): void {
    this.db.run(
      "INSERT OR REPLACE INTO model_profiles (endpoint, model, checked_at, body) VALUES (?, ?, ?, ?)",
      endpoint,
      model,
      this.now(),
      JSON.stringify(profile),
    );
  }

  /** Says whether there was one. */
  forget(endpoint: string, model: string): boolean {
    return this.db.run("DELETE FROM model_profiles WHERE endpoint = ? AND model = ?", endpoint, model) > 0;
  }
}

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

/** What providers last said of their models, for all sessions. */
export class ModelCatalogCache {
  constructor(private readonly db: Database, private readonly now: () => number) {}

  get(name: string): { value: unknown; ageMs: number } | undefined {
    const row = this.db.get<{ body: string; saved_at: number }>("SELECT * FROM catalogs WHERE name = ?", name);
    return row && { value: JSON.parse(row.body), ageMs: this.now() - row.saved_at };
  }

  set(name: string, value: unknown): void {
    this.db.run("INSERT OR REPLACE INTO catalogs VALUES (?, ?, ?)", name, this.now(), JSON.stringify(value));
  }
}
