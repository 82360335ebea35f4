import { DatabaseSync, type SQLInputValue, type StatementSync } from "node:sqlite";
import { fileError } from "../platform/files.ts";
import { dirname } from "../platform/paths.ts";
import { KolkError, messageOf } from "../protocol/errors.ts";
import { sleep } from "../util/time.ts";
import { MIGRATIONS } from "./migrations.ts";

/** SQLite's own lock wait blocks the thread, including timers and signals, so it is kept short. */
const BUSY_SLICE_MS = 50;
/** Another kolk process holds a lock for less than this, so shorter waits are not reported. */
const SILENT_WAIT_MS = 300;
const OPENING_WAIT_MS = 10_000;
const STATEMENT_WAIT_MS = 5000;

/** Controls how long to wait for a database that another process has locked. */
export interface LockWait {
  /** Cancels the wait while opening. */
  signal?: AbortSignal;
  /** A `performance.now()` time that ends a statement's wait, which is synchronous and cannot see `signal`. */
  deadline?: number;
  /** Called once for each noticeable wait. */
  notify?(message: string): void;
  /** Also wait for the write lock while opening. */
  toWrite?: boolean;
}

/** Wraps the SQLite driver, which no other module imports. Every failure becomes a one-line error with a fix. */
export class Database {
  readonly #statements = new Map<string, StatementSync>();
  /** After one timeout, statements fail fast until a write succeeds. Otherwise each would wait the full time. */
  #waitsForLocks = false;
  #isOpen = false;

  private constructor(
    readonly path: string,
    private readonly db: DatabaseSync,
    private readonly title: string,
    private readonly wait: LockWait,
  ) {}

  static async open(
    path: string,
    migrations = MIGRATIONS,
    title = "the session store",
    wait: LockWait = {},
  ): Promise<Database> {
    const hasTimeLeft = startWaiting(`${title} ${path}`, OPENING_WAIT_MS, wait);
    for (let isLastTry = false;; isLastTry = !hasTimeLeft()) {
      let db: DatabaseSync | undefined;
      try {
        Deno.mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
        createPrivately(path);
        db = new DatabaseSync(path, { timeout: BUSY_SLICE_MS });
        db.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL");
        // SQLite's built-in `lower` handles only ASCII.
        db.function("lowercase", { deterministic: true }, (text) => String(text ?? "").toLowerCase());
        const database = new Database(path, db, title, wait);
        database.#migrate(migrations);
        // On the last try the database is opened anyway, because a command may only need to read.
        if (wait.toWrite && !isLastTry) probeWriteLock(db);
        database.#waitsForLocks = !isLastTry;
        database.#isOpen = true;
        return database;
      } catch (error) {
        db?.close();
        if (!isLocked(error) || isLastTry) throw explain(`${title} ${path}`, error);
        await sleep(BUSY_SLICE_MS, wait.signal);
      }
    }
  }

  /** Returns the number of rows changed. */
  run(sql: string, ...values: SQLInputValue[]): number {
    return Number(this.#write(sql, values).changes);
  }

  /** Returns the new row's id. */
  insert(sql: string, ...values: SQLInputValue[]): number {
    return Number(this.#write(sql, values).lastInsertRowid);
  }

  get<Row>(sql: string, ...values: SQLInputValue[]): Row | undefined {
    return this.all<Row>(sql, ...values)[0];
  }

  /** Parses the JSON in the `body` column of the first row. */
  getJson<T>(sql: string, ...values: SQLInputValue[]): T | undefined {
    const row = this.get<{ body: string }>(sql, ...values);
    return row && JSON.parse(row.body);
  }

  all<Row>(sql: string, ...values: SQLInputValue[]): Row[] {
    return this.#use(sql, (statement) => statement.all(...values)) as Row[];
  }

  /** `work` must be synchronous, so that no transaction spans an await. Transactions may nest. */
  transaction<T>(work: () => T): T {
    if (this.db.isTransaction) return work();
    this.run("BEGIN IMMEDIATE");
    try {
      const result = work();
      this.run("COMMIT");
      return result;
    } catch (error) {
      // After some failures, such as a full disk, SQLite has already rolled back.
      if (this.db.isTransaction) this.run("ROLLBACK");
      throw explain(`${this.title} ${this.path}`, error);
    }
  }

  close(): void {
    this.db.close();
  }

  #write(sql: string, values: SQLInputValue[]): ReturnType<StatementSync["run"]> {
    const result = this.#use(sql, (statement) => statement.run(...values));
    this.#waitsForLocks = this.#isOpen;
    return result;
  }

  #use<T>(sql: string, action: (statement: StatementSync) => T): T {
    const { title, path, wait } = this;
    for (let hasTimeLeft: (() => boolean) | undefined;;) {
      try {
        let statement = this.#statements.get(sql);
        if (!statement) this.#statements.set(sql, statement = this.db.prepare(sql));
        return action(statement);
      } catch (error) {
        if (!isLocked(error)) throw explain(`${title} ${path}`, error);
        hasTimeLeft ??= startWaiting(`${title} ${path}`, STATEMENT_WAIT_MS, wait);
        this.#waitsForLocks &&= hasTimeLeft() && performance.now() < (wait.deadline ?? Infinity);
        if (!this.#waitsForLocks) throw explain(`${title} ${path}`, error);
      }
    }
  }

  /** A database from a newer kolk opens unchanged, because migrations only add. */
  #migrate(migrations: readonly string[]): void {
    const version = (): number => this.get<{ user_version: number }>("PRAGMA user_version")?.user_version ?? 0;
    if (version() >= migrations.length) return;
    this.transaction(() => {
      // The version is read again under the write lock, because another process may have migrated first.
      for (let done = version(); done < migrations.length; done++) {
        this.db.exec(`${migrations[done]}; PRAGMA user_version = ${done + 1}`);
      }
    });
  }
}

/** Whether all of a database's tables are kolk's. Throws if the file is not a database. */
export function hasOnlyOwnTables(path: string): boolean {
  const db = new DatabaseSync(path, { readOnly: true, timeout: STATEMENT_WAIT_MS });
  try {
    const tables = db.prepare("SELECT name FROM pragma_table_list WHERE type != 'shadow' AND name NOT GLOB 'sqlite_*'");
    return tables.all().every(({ name }) => MIGRATIONS.some((sql) => sql.includes(`TABLE ${name} `)));
  } finally {
    db.close();
  }
}

/** Whether another connection, in any process, has the database open. In WAL mode each one holds a shared lock. */
export function isOpenElsewhere(path: string): boolean {
  let db: DatabaseSync | undefined;
  try {
    db = new DatabaseSync(path);
    db.exec("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; ROLLBACK");
    return false;
  } catch (error) {
    return isLocked(error);
  } finally {
    db?.close();
  }
}

function isLocked(error: unknown): boolean {
  return /database is locked/.test(messageOf(error instanceof KolkError ? error.cause : error));
}

/** Throws while another connection is writing. Other failures are left to the first real write. */
function probeWriteLock(db: DatabaseSync): void {
  try {
    db.exec("BEGIN IMMEDIATE; ROLLBACK");
  } catch (error) {
    if (isLocked(error)) throw error;
  }
}

/** Returns a function to call after each locked attempt, which says whether to try again. */
function startWaiting(file: string, longestMs: number, { notify }: LockWait): () => boolean {
  const started = performance.now();
  let hasNotified = false;
  return () => {
    const waited = performance.now() - started;
    if (!hasNotified && waited > SILENT_WAIT_MS) {
      hasNotified = true;
      notify?.(`Waiting for ${file}, which another program has locked.`);
    }
    return waited < longestMs;
  };
}

function createPrivately(path: string): void {
  try {
    Deno.openSync(path, { createNew: true, write: true, mode: 0o600 }).close();
  } catch (error) {
    if (!(error instanceof Deno.errors.AlreadyExists)) throw error;
  }
}

const DAMAGE = /not a database|malformed/;

export function isDamage(error: unknown): boolean {
  return error instanceof KolkError && DAMAGE.test(messageOf(error.cause));
}

const REMEDIES: readonly [RegExp, string][] = [
  [DAMAGE, "it is corrupt or not a database. Move it aside and kolk will create a new one"],
  [/^table \w+ already exists/, "it is another program's database. Set storage.dbPath to a different file"],
  [/database is locked/, "another program has locked it. Close that program and try again"],
  [/disk I\/O error/, "the disk is full or failing. Free some space and try again"],
  [/unable to open/, "it cannot be opened. Check its owner and mode, and the setting storage.dbPath"],
];

function explain(file: string, cause: unknown): KolkError {
  if (cause instanceof KolkError) return cause;
  const attempt = `use ${file}`;
  const remedy = REMEDIES.find(([sign]) => sign.test(messageOf(cause)))?.[1];
  return remedy ? new KolkError(`Cannot ${attempt}: ${remedy}.`, { cause }) : fileError(attempt, cause);
}
