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
