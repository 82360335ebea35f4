import { DatabaseSync, type SQLInputValue, type StatementSync } from "node:sqlite";
import { fileError } from "../platform/files.ts";
import { dirname } from "../platform/paths.ts";
import { sleep } from "../platform/time.ts";
import { KolkError, messageOf } from "../protocol/errors.ts";
import { MIGRATIONS } from "./migrations.ts";

const BUSY_TIMEOUT_MS = 5000;
const OPEN_ATTEMPTS = 20;

/** The one module that knows the SQLite driver. Every failure leaves it as one line with a remedy. */
export class Database {
  readonly #statements = new Map<string, StatementSync>();

  private constructor(readonly path: string, private readonly db: DatabaseSync, private readonly title: string) {}

  static async open(path: string, migrations = MIGRATIONS, title = "the session store"): Promise<Database> {
    for (let attempt = 1;; attempt++) {
      let db: DatabaseSync | undefined;
      try {
        Deno.mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
        createPrivately(path);
        db = new DatabaseSync(path, { timeout: BUSY_TIMEOUT_MS });
        db.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL");
        // SQLite's own `lower` knows only ASCII.
        db.function("lowercase", { deterministic: true }, (text) => String(text ?? "").toLowerCase());
        const database = new Database(path, db, title);
        database.#migrate(migrations);
        return database;
      } catch (error) {
        db?.close();
        // Switching a new file to WAL does not wait for a rival process, whatever the timeout.
        const rival = !(error instanceof KolkError) && /database is locked/.test(messageOf(error));
        if (!rival || attempt === OPEN_ATTEMPTS) throw explain(`${title} ${path}`, error);
        await sleep(10 * attempt);
      }
    }
  }

  /** Gives the number of rows changed. */
  run(sql: string, ...values: SQLInputValue[]): number {
    return Number(this.#use(sql, (statement) => statement.run(...values)).changes);
  }

  /** Gives the new row's id. */
  insert(sql: string, ...values: SQLInputValue[]): number {
    return Number(this.#use(sql, (statement) => statement.run(...values)).lastInsertRowid);
  }

  get<Row>(sql: string, ...values: SQLInputValue[]): Row | undefined {
    return this.all<Row>(sql, ...values)[0];
  }

  all<Row>(sql: string, ...values: SQLInputValue[]): Row[] {
    return this.#use(sql, (statement) => statement.all(...values)) as Row[];
  }

  /** `work` is synchronous: SQLite blocks the thread, so no transaction may span an await. They may nest. */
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

  #use<T>(sql: string, action: (statement: StatementSync) => T): T {
    try {
      let statement = this.#statements.get(sql);
      if (!statement) this.#statements.set(sql, statement = this.db.prepare(sql));
      return action(statement);
    } catch (error) {
      throw explain(`${this.title} ${this.path}`, error);
    }
  }

  /** A file from a newer kolk opens as it is, since migrations only add. */
  #migrate(migrations: readonly string[]): void {
    const version = (): number => this.get<{ user_version: number }>("PRAGMA user_version")?.user_version ?? 0;
    if (version() >= migrations.length) return;
    this.transaction(() => {
      // Read again under the write lock: another process may have got there first.
      for (let done = version(); done < migrations.length; done++) {
        this.db.exec(`${migrations[done]}; PRAGMA user_version = ${done + 1}`);
      }
    });
  }
}

/** Whether a database has no table but kolk's. It throws for a file that is none. */
export function hasOnlyOwnTables(path: string): boolean {
  const db = new DatabaseSync(path, { readOnly: true, timeout: BUSY_TIMEOUT_MS });
  try {
    const tables = db.prepare("SELECT name FROM pragma_table_list WHERE type != 'shadow' AND name NOT GLOB 'sqlite_*'");
    return tables.all().every(({ name }) => MIGRATIONS.some((sql) => sql.includes(`TABLE ${name} `)));
  } finally {
    db.close();
  }
}

/** Whether another connection, in any process, has the database open. In WAL mode each holds a shared lock. */
export function isOpenElsewhere(path: string): boolean {
  let db: DatabaseSync | undefined;
  try {
    db = new DatabaseSync(path);
    db.exec("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; ROLLBACK");
    return false;
  } catch (error) {
    return /database is locked/.test(messageOf(error));
  } finally {
    db?.close();
  }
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
  [DAMAGE, "it is damaged or not a database. Move it aside and kolk starts a new one"],
  [/^table \w+ already exists/, "it is another program's database. Set storage.dbPath to a file of kolk's own"],
  [/database is locked/, "another program holds it locked. Close that program and try again"],
  [/disk I\/O error/, "the disk is full or failing. Free some space and try again"],
  [/unable to open/, "it cannot be opened. Check its owner and mode, and the setting storage.dbPath"],
];

function explain(file: string, cause: unknown): KolkError {
  if (cause instanceof KolkError) return cause;
  const attempt = `use ${file}`;
  const remedy = REMEDIES.find(([sign]) => sign.test(messageOf(cause)))?.[1];
  return remedy ? new KolkError(`Cannot ${attempt}: ${remedy}.`, { cause }) : fileError(attempt, cause);
}
