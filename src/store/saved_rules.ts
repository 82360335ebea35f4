import type { Database } from "./database.ts";

export interface SavedRule {
  scope: "session" | "project";
  rule: string;
  /** 1 if the rule was saved from an approval, 0 if the user typed it. */
  approved: number;
}

export type RuleOwners = Record<SavedRule["scope"], string>;

/** Stores session and project permission rules. They live here because kolk writes no files of its own into a project. */
export class SavedRules {
  constructor(private readonly db: Database) {}

  of({ session, project }: RuleOwners): SavedRule[] {
    return this.db.all(
      `SELECT scope, rule, approved FROM kept_rules
       WHERE (scope, holder) IN (VALUES ('session', ?), ('project', ?)) ORDER BY rowid`,
      ...[session, project],
    );
  }

  add(owners: RuleOwners, { scope, rule, approved }: SavedRule): void {
    const sql = "REPLACE INTO kept_rules (scope, holder, rule, approved) VALUES (?, ?, ?, ?)";
    this.db.run(sql, scope, owners[scope], rule, approved);
  }

  remove(owners: RuleOwners, scope: SavedRule["scope"], rule: string): void {
    this.db.run("DELETE FROM kept_rules WHERE scope = ? AND holder = ? AND rule = ?", scope, owners[scope], rule);
  }
}
