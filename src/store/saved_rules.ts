import type { Database } from "./database.ts";

export interface SavedRule {
  scope: "session" | "project";
  rule: string;
  /** 1 if it was kept at an approval, and 0 if it was typed. */
  approved: number;
}

export type RuleOwners = Record<SavedRule["scope"], string>;

/** The rules that the user keeps for a session or a project. They are here, since kolk writes nothing into a project. */
export class SavedRules {
  constructor(private readonly db: Database) {}

  /** Oldest first. */
  of({ session, project }: RuleOwners): SavedRule[] {
    return this.db.all(
      `SELECT scope, rule, approved FROM kept_rules
       WHERE (scope, holder) IN (VALUES ('session', ?), ('project', ?)) ORDER BY rowid`,
      ...[session, project],
    );
  }

  add(holders: RuleOwners, { scope, rule, approved }: SavedRule): void {
    const sql = "REPLACE INTO kept_rules (scope, holder, rule, approved) VALUES (?, ?, ?, ?)";
    this.db.run(sql, scope, holders[scope], rule, approved);
  }

  remove(holders: RuleOwners, scope: SavedRule["scope"], rule: string): void {
    this.db.run("DELETE FROM kept_rules WHERE scope = ? AND holder = ? AND rule = ?", scope, holders[scope], rule);
  }
}
