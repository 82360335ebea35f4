import type { Database } from "./database.ts";

/** `interrupted` marks what a crash left unfinished. */
export type RunStatus = "queued" | "running" | "completed" | "failed" | "skipped" | "cancelled" | "interrupted";

export interface RunRecord {
  id: string;
  session: string;
  request: string;
  status: RunStatus;
  started_at: number;
  finished_at: number | null;
}

export interface NewTask {
  id: string;
  kind: string;
  summary: string;
  model: string;
  note?: string | null;
}

export interface TaskRecord extends NewTask {
  status: RunStatus;
  session: string | null;
  cost_usd: number;
  queued_at: number;
  started_at: number | null;
  finished_at: number | null;
}

/** Stores orchestrated runs and their tasks. */
export class RunTable {
  constructor(private readonly db: Database, private readonly now: () => number) {}

  begin(id: string, session: string, request: string): void {
    this.db.run("INSERT INTO runs VALUES (?, ?, ?, 'running', ?, NULL)", id, session, request, this.now());
  }

  queue(run: string, tasks: readonly NewTask[]): void {
    const sql =
      "INSERT INTO tasks (run, id, kind, summary, model, note, status, queued_at) VALUES (?, ?, ?, ?, ?, ?, 'queued', ?)";
    this.db.transaction(() => {
      for (const { id, kind, summary, model, note = null } of tasks) {
        this.db.run(sql, run, id, kind, summary, model, note, this.now());
      }
    });
  }

  start(run: string, id: string, session: string, model: string): void {
    this.db.run(
      "UPDATE tasks SET status = 'running', session = ?, model = ?, started_at = coalesce(started_at, ?) WHERE run = ? AND id = ?",
      ...[session, model, this.now(), run, id],
    );
  }

  end(run: string, id: string, { status, note, cost }: { status: RunStatus; note?: string; cost: number }): void {
    this.db.run(
      "UPDATE tasks SET status = ?, note = coalesce(?, note), cost_usd = ?, finished_at = ? WHERE run = ? AND id = ?",
      ...[status, note ?? null, cost, this.now(), run, id],
    );
  }

  /** Also ends the run's open tasks. An interrupted run gets no end time, because the time of the crash is unknown. */
  finish(run: string, status: RunStatus): void {
    const [rest, at] = status === "interrupted" ? [status, null] : ["cancelled", this.now()];
    this.db.transaction(() => {
      this.db.run(
        "UPDATE tasks SET status = ?, finished_at = ? WHERE run = ? AND status IN ('queued', 'running')",
        ...[rest, at, run],
      );
      this.db.run("UPDATE runs SET status = ?, finished_at = ? WHERE id = ?", status, at, run);
    });
  }

  /** Marks each running run whose session `isGone` as interrupted. */
  settle(isGone: (session: string) => boolean): void {
    const open = this.db.all<RunRecord>("SELECT * FROM runs WHERE status = 'running'");
    for (const { id } of open.filter(({ session }) => isGone(session))) this.finish(id, "interrupted");
  }

  inProject(project: string): RunRecord[] {
    return this.db.all(
      "SELECT runs.* FROM runs JOIN sessions ON sessions.id = runs.session WHERE project = ? ORDER BY runs.rowid DESC",
      project,
    );
  }

  tasksOf(run: string): TaskRecord[] {
    return this.db.all("SELECT * FROM tasks WHERE run = ? ORDER BY rowid", run);
  }
}
