import type { Database } from "./database.ts";

export type CheckMemory = Pick<ProjectChecks, "kept" | "keep">;

/** Remembers whether the user accepted each project's check command, as run from the project root. */
export class ProjectChecks {
  constructor(private readonly db: Database) {}

  /** Returns undefined until the user has answered. */
  kept(project: string, command: string): boolean | undefined {
    const query = "SELECT kept FROM project_checks WHERE project = ? AND command = ?";
    const kept = this.db.get<{ kept: number | null }>(query, project, command)?.kept ?? undefined;
    return kept === undefined ? undefined : kept === 1;
  }

  keep(project: string, command: string, kept: boolean): void {
    this.db.run(
      `INSERT INTO project_checks (project, command, kept) VALUES (?, ?, ?)
       ON CONFLICT DO UPDATE SET kept = excluded.kept`,
      ...[project, command, Number(kept)],
    );
  }

  answers(project: string): { command: string; kept: number }[] {
    return this.db.all("SELECT command, kept FROM project_checks WHERE project = ? AND kept IS NOT NULL", project);
  }

  forget(project: string): void {
    this.db.run("DELETE FROM project_checks WHERE project = ?", project);
  }

  /** Returns a read-only view of a project's answers, for use in its worktrees. */
  borrowed(project: string): CheckMemory {
    return {
      kept: (_, command) => this.kept(project, command),
      keep(): void {},
    };
  }
}
