import type { Database } from "./database.ts";

export const ALL_MODELS = "*";
export const FREE_MODELS = "*free";

export interface Cooldown {
  server: string;
  /** A model name, `ALL_MODELS` or `FREE_MODELS`. */
  models: string;
  kind: string;
  until: number;
  /** 1 if the provider reported the time, 0 if it is a guess. */
  stated: number;
}

type Subject = { server: string; name: string; billing: string };

const COVERING = "server = ? AND models IN (?, ?, ?)";

/** Stores the provider limits that any session has hit, until they expire. */
export class Cooldowns {
  constructor(private readonly db: Database, private readonly now: () => number) {}

  add({ server, models, kind, until, stated }: Cooldown): void {
    this.db.run("DELETE FROM cooldowns WHERE until <= ?", this.now());
    const sql = "INSERT OR REPLACE INTO cooldowns VALUES (?, ?, ?, ?, ?)";
    this.db.run(sql, server, models, kind, Math.ceil(until), stated);
  }

  /** Sorted by expiry, soonest first. */
  all(): Cooldown[] {
    return this.db.all("SELECT * FROM cooldowns WHERE until > ? ORDER BY until", this.now());
  }

  /** Returns the longest-lasting cooldown that covers the model. */
  on(model: Subject): Cooldown | undefined {
    const sql = `SELECT * FROM cooldowns WHERE ${COVERING} AND until > ? ORDER BY until DESC`;
    return this.db.get(sql, ...keysOf(model), this.now());
  }

  /** Clears the cooldowns of a model that has just responded. */
  lift(model: Subject): void {
    if (this.on(model)) this.db.run(`DELETE FROM cooldowns WHERE ${COVERING}`, ...keysOf(model));
  }
}

function keysOf({ server, name, billing }: Subject): string[] {
  return [server, ALL_MODELS, billing === "free" ? FREE_MODELS : ALL_MODELS, name];
}
