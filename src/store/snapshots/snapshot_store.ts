import { createHash } from "node:crypto";
import { fileError } from "../../platform/files.ts";
import { type Lock, lockShared, tryLock } from "../../platform/lock.ts";
import { join, relative } from "../../platform/paths.ts";
import { KolkError } from "../../protocol/errors.ts";
import { tryOrUndefined } from "../../util/attempt.ts";
import { Mutex } from "../../util/mutex.ts";
import { Database, isDamage } from "../database.ts";
import { ContentStore } from "./contents.ts";

const SCHEMA = [
  `CREATE TABLE contents (id TEXT PRIMARY KEY, encoding INTEGER NOT NULL, data BLOB NOT NULL);
  CREATE TABLE latest_trees (project TEXT PRIMARY KEY, tree TEXT NOT NULL, used_at INTEGER NOT NULL);
  CREATE TABLE upkeep (generation TEXT NOT NULL, pruned_at INTEGER NOT NULL, bytes_then INTEGER NOT NULL);
  INSERT INTO upkeep VALUES (hex(randomblob(8)), unixepoch() * 1000, 0)`,
];
const MAX_WAL_BYTES = 32e6;

export interface PruneState {
  /** Changes whenever contents are removed, which invalidates any tree held in memory. */
  generation: string;
  prunedAt: number;
  bytesThen: number;
}

export interface LatestTree {
  project: string;
  tree: string;
  usedAt: number;
}

interface Connection {
  db: Database;
  contents: ContentStore;
  inode: number | null | undefined;
}

/**
 * Stores the file snapshots of all sessions that share a database. Contents and trees are in one SQLite file, so a
 * crash cannot leave them inconsistent.
 */
export class SnapshotStore {
  readonly folder: string;
  /** The parent of all rescue folders. */
  readonly rescued: string;
  readonly #file: string;
  readonly #opening = new Mutex();
  #connection: Connection | undefined;

  constructor(kolkHome: string, database: string) {
    this.folder = join(kolkHome, "snapshots", shortHash(relative(kolkHome, database)));
    this.rescued = join(kolkHome, "rescued");
    this.#file = join(this.folder, "contents.db");
  }

  get isOpen(): boolean {
    return this.#connection !== undefined;
  }

  /** Available after the first call to `hold`. */
  get contents(): ContentStore {
    return this.#open.contents;
  }

  /** Blocks pruning while `work` uses contents that nothing refers to yet. */
  async using<T>(work: () => T | Promise<T>): Promise<T> {
    const lock = await this.hold();
    try {
      return await work();
    } finally {
      lock.release();
    }
  }

  /** Like `using`, but if the store is corrupt, it is recreated and `work` runs again. */
  saving<T>(work: () => T | Promise<T>): Promise<T> {
    return this.using(work).catch((error) => {
      if (!isDamage(error)) throw error;
      this.#discard();
      return this.using(work);
    });
  }

  /** Opens the store and blocks pruning until the lock is released. */
  async hold(): Promise<Lock> {
    try {
      await this.#opening.run(() => this.#connect());
      return await lockShared(join(this.folder, "lock"));
    } catch (error) {
      throw fileError(`use the snapshots in ${this.folder}`, error);
    }
  }

  /** Returns undefined if any session is using the store, or if this one has not opened it. */
  tryLockExclusive(): Lock | undefined {
    return this.#connection && tryLock(join(this.folder, "lock"));
  }

  get pruneState(): PruneState {
    const sql = "SELECT generation, pruned_at AS prunedAt, bytes_then AS bytesThen FROM upkeep";
    return this.#open.db.get<PruneState>(sql) ?? { generation: "", prunedAt: 0, bytesThen: 0 };
  }

  get bytes(): number {
    const sql = "SELECT page_count * page_size AS bytes FROM pragma_page_count, pragma_page_size";
    return this.#open.db.get<{ bytes: number }>(sql)?.bytes ?? 0;
  }

  latestTrees(): LatestTree[] {
    return this.#open.db.all("SELECT project, tree, used_at AS usedAt FROM latest_trees");
  }

  setLatestTree({ project, tree, usedAt }: LatestTree): void {
    this.#open.db.run("INSERT OR REPLACE INTO latest_trees VALUES (?, ?, ?)", project, tree, usedAt);
  }

  dropLatestTree(project: string): void {
    this.#open.db.run("DELETE FROM latest_trees WHERE project = ?", project);
  }

  /** Permanently removes contents and frees their disk space. */
  sweep(ids: Iterable<string>, now: number): void {
    const { db, contents } = this.#open;
    db.transaction(() => {
      contents.remove(ids);
      startGeneration(db);
    });
    db.all("PRAGMA incremental_vacuum");
    db.run("UPDATE upkeep SET pruned_at = ?, bytes_then = ?", now, this.bytes);
  }

  close(): void {
    tryOrUndefined(() => this.#connection?.db.close());
    this.#connection = undefined;
  }

  get #open(): Connection {
    if (!this.#connection) throw new KolkError(`The snapshots in ${this.folder} are not open.`);
    return this.#connection;
  }

  /** Reconnects if the file was deleted or replaced since it was opened. */
  async #connect(): Promise<void> {
    const inodeNow = (): Connection["inode"] => tryOrUndefined(() => Deno.statSync(this.#file).ino);
    if (this.#connection && this.#connection.inode === inodeNow()) return;
    this.close();
    const open = (): Promise<Database> => Database.open(this.#file, SCHEMA, "the snapshot store");
    const db = await open().catch((error) => {
      if (!isDamage(error)) throw error;
      this.#discard();
      return open();
    });
    db.get(`PRAGMA journal_size_limit = ${MAX_WAL_BYTES}`);
    if (!db.get<{ auto_vacuum: number }>("PRAGMA auto_vacuum")?.auto_vacuum) {
      // This fails while another process is writing; the next process to open the file then tries again.
      tryOrUndefined(() => ["PRAGMA auto_vacuum = INCREMENTAL", "VACUUM"].forEach((sql) => db.run(sql)));
    }
    // Once one saved file is corrupt, the next snapshot must not assume that any file is already saved.
    const contents = new ContentStore(db, join(this.folder, "objects"), () =>
      tryOrUndefined(() => {
        db.run("DELETE FROM latest_trees");
        startGeneration(db);
      }));
    this.#connection = { db, contents, inode: inodeNow() };
  }

  #discard(): void {
    this.close();
    for (const ending of ["", "-wal", "-shm"]) tryOrUndefined(() => Deno.removeSync(this.#file + ending));
  }
}

function startGeneration(db: Database): void {
  db.run("UPDATE upkeep SET generation = hex(randomblob(8))");
}

export function shortHash(text: string): string {
  return createHash("sha1").update(text).digest("hex").slice(0, 16);
}
