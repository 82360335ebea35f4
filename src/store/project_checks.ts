import type { Database } from "./database.ts";

export type CheckMemory = Pick<ProjectChecks, "kept" | "keep" | "failures" | "noteFailures">;

/** What is known of each project's check, by its command line as run from the project's root. */
export class ProjectChecks {
  constructor(private readonly db: Database) {}

  /** Whether the user wants a check that kolk detected. Undefined until they have said. */
  kept(project: string, command: string): boolean | undefined {
    const kept = this.#row(project, command)?.kept ?? undefined;
    return kept === undefined ? undefined : kept === 1;
  }

  keep(project: string, command: string, kept: boolean): void {
    this.#set(project, command, "kept", Number(kept));
  }

  answers(project: string): { command: string; kept: number }[] {
    return this.db.all("SELECT command, kept FROM project_checks WHERE project = ? AND kept IS NOT NULL", project);
  }

  forget(project: string): void {
    this.db.run("DELETE FROM project_checks WHERE project = ?", project);
  }

  /** What failed when it last ran. */
  failures(project: string, command: string): string[] {
    return JSON.parse(this.#row(project, command)?.failures ?? "[]") as string[];
  }

  noteFailures(project: string, command: string, failures: readonly string[]): void {
    this.#set(project, command, "failures", JSON.stringify(failures));
  }

  /** For a worktree: what is known of its project, to which it adds nothing. */
  borrowed(project: string): CheckMemory {
    return {
      kept: (_, command) => this.kept(project, command),
      failures: (_, command) => this.failures(project, command),
      keep(): void {},
      noteFailures(): void {},
    };
  }

  #row(project: string, command: string): { kept: number | null; failures: string } | undefined {
    return this.db.get("SELECT kept, failures FROM project_checks WHERE project = ? AND command = ?", project, command);
  }

  #set(project: string, command: string, column: "kept" | "failures", value: number | string): void {
    this.db.run(
      `INSERT INTO project_checks (project, command, ${column}) VALUES (?, ?, ?)
       ON CONFLICT DO UPDATE SET ${column} = excluded.${column}`,
      ...[project, command, value],
    );
  }
}
