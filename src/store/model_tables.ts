import type { Database } from "./database.ts";

/** What `/localia check` measured for one model on one server. */
export interface Profile {
  /** How the model's tool calls arrived. */
  calls: "native" | "text" | "none";
  /** The model does better with tools described in the prompt than with the server's tool support. */
  toolsInPrompt: boolean;
  edits: { landed: number; tried: number };
  guided: boolean;
  /** `reads` and `writes` are in tokens per second. */
  reads?: number;
  writes?: number;
}

/** Stores the profile of each checked model. */
export class ModelProfiles {
  constructor(private readonly db: Database, private readonly now: () => number) {}

  get(endpoint: string, model: string): Profile | undefined {
    return this.db.getJson("SELECT body FROM model_profiles WHERE endpoint = ? AND model = ?", endpoint, model);
  }

  save(endpoint: string, model: string, profile: Profile): void {
    const sql = "INSERT OR REPLACE INTO model_profiles (endpoint, model, checked_at, body) VALUES (?, ?, ?, ?)";
    this.db.run(sql, endpoint, model, this.now(), JSON.stringify(profile));
  }

  /** Returns whether there was a profile. */
  forget(endpoint: string, model: string): boolean {
    return this.db.run("DELETE FROM model_profiles WHERE endpoint = ? AND model = ?", endpoint, model) > 0;
  }
}

const LOCAL_USE = "a local model was used";

/** Stores one `num_ctx` per endpoint and model for all processes, because changing it makes Ollama reload the model. */
export class ModelWindows {
  constructor(private readonly db: Database) {}

  get(endpoint: string, model: string): number | undefined {
    const sql = "SELECT num_ctx FROM model_windows WHERE endpoint = ? AND model = ?";
    return this.db.get<{ num_ctx: number }>(sql, endpoint, model)?.num_ctx;
  }

  noteLocalUse(): void {
    if (!this.hasSeenLocalUse()) this.db.run("INSERT OR IGNORE INTO notices (notice) VALUES (?)", LOCAL_USE);
  }

  /** A stored window for a loopback server also counts, for use that predates the notice. */
  hasSeenLocalUse(): boolean {
    const sql = `SELECT 1 FROM notices WHERE notice = ? UNION
      SELECT 1 FROM model_windows WHERE endpoint LIKE '%//127.%' OR endpoint LIKE '%//localhost%'`;
    return this.db.get(sql, LOCAL_USE) !== undefined;
  }

  hasAny(endpoint: string): boolean {
    return this.db.get("SELECT 1 FROM model_windows WHERE endpoint = ?", endpoint) !== undefined;
  }

  /** Stores `proposed` unless another process was first, and returns the stored window. */
  settle(endpoint: string, model: string, proposed: number): number {
    const sql = "INSERT OR IGNORE INTO model_windows (endpoint, model, num_ctx) VALUES (?, ?, ?)";
    this.db.run(sql, endpoint, model, proposed);
    return this.get(endpoint, model) ?? proposed;
  }
}

/** Caches what providers report about their models, for all sessions. */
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
