import type { Database } from "./database.ts";

export const ALL_MODELS = "*";
export const FREE_MODELS = "*free";

export interface Cooldown {
  server: string;
  /** One model's name, or one of the two above. */
  models: string;
  kind: string;
  until: number;
  /** 1 if the provider gave the time, and 0 if it is a guess. */
  stated: number;
}

type Subject = { server: string; name: string; billing: string };

const COVERING = "server = ? AND models IN (?, ?, ?)";

/** The limits that any session has met, until they lift. */
export class Cooldowns {
  constructor(private readonly db: Database, private readonly now: () => number) {}

  add({ server, models, kind, until, stated }: Cooldown): void {
    this.db.run("DELETE FROM cooldowns WHERE until <= ?", this.now());
    this.db.run(
      "INSERT OR REPLACE INTO cooldowns VALUES (?, ?, ?, ?, ?)",
      server,
      models,
      kind,
      Math.ceil(until),
      stated,
    );
  }

  /** The soonest to lift first. */
  all(): Cooldown[] {
    return this.db.all("SELECT * FROM cooldowns WHERE until > ? ORDER BY until", this.now());
  }

  /** Of those that cover a model, the last to lift. */
  on(model: Subject): Cooldown | undefined {
    const sql = `SELECT * FROM cooldowns WHERE ${COVERING} AND until > ? ORDER BY until DESC`;
    return this.db.get(sql, ...keysOf(model), this.now());
  }

  /** For a model that has answered. */
  lift(model: Subject): void {
    if (this.on(model)) this.db.run(`DELETE FROM cooldowns WHERE ${COVERING}`, ...keysOf(model));
  }
}

function keysOf({ server, name, billing }: Subject): string[] {
  return [server, ALL_MODELS, billing === "free" ? FREE_MODELS : ALL_MODELS, name];
}
