import { Database } from "./database.ts";

/** No text is kept: what is retrieved is always read from the project. */
const SCHEMA = `
  CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);
  CREATE TABLE files (path TEXT PRIMARY KEY, stamp TEXT NOT NULL, hash TEXT) WITHOUT ROWID;
  CREATE TABLE chunks (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    path TEXT NOT NULL,
    first INTEGER NOT NULL,
    last INTEGER NOT NULL,
    name TEXT NOT NULL,
    hash TEXT NOT NULL
  );
  CREATE INDEX chunks_by_path ON chunks (path);
  CREATE INDEX chunks_by_hash ON chunks (hash);
  CREATE TABLE sketches (chunk INTEGER PRIMARY KEY, signs TEXT NOT NULL);
  CREATE TABLE vectors (hash TEXT PRIMARY KEY, signs TEXT NOT NULL, vector BLOB NOT NULL);
  CREATE VIRTUAL TABLE words USING fts5 (
    path, names, code, comments, content = '', contentless_delete = 1, tokenize = 'unicode61 remove_diacritics 0'
  )`;

/** What a word counts in the path, in a name that the chunk defines, in its code and in its comments. */
const WEIGHTS = "0.5, 2, 1, 0.5";

export interface IndexedFile {
  /** Changes whenever the file may have. */
  stamp: string;
  /** Of its text. Null for a file that is left out. */
  hash: string | null;
}

export interface Chunk {
  id: number;
  path: string;
  first: number;
  last: number;
  /** Of the definition that it is, or lies in. Empty outside any. */
  name: string;
  hash: string;
}

export interface NewChunk extends Omit<Chunk, "id" | "path"> {
  words: [path: string, names: string, code: string, comments: string];
}

/** The vectors of a chunk's passages, end to end, and in hex the signs of their sum, which can all be read at once. */
export interface StoredVector {
  signs: string;
  vector: Int8Array;
}

type Key = "head" | "hinted" | "model" | "built_at" | "left_out" | "abort";

/** One project's code index. The file is disposable: all in it can be made again. */
export class CodeTables {
  private constructor(readonly db: Database) {}

  static async open(path: string): Promise<CodeTables> {
    return new CodeTables(await Database.open(path, [SCHEMA], "the code index"));
  }

  [Symbol.dispose](): void {
    this.db.close();
  }

  get(key: Key): string | undefined {
    return this.db.get<{ value: string }>("SELECT value FROM meta WHERE key = ?", key)?.value || undefined;
  }

  set(key: Key, value = ""): void {
    this.db.run("INSERT OR REPLACE INTO meta VALUES (?, ?)", key, value);
  }

  files(): Map<string, IndexedFile> {
    // One JSON text is read several times faster than as many rows.
    const sql =
      "SELECT json_group_array(json_array(path, json_object('stamp', stamp, 'hash', hash))) AS list FROM files";
    return new Map(JSON.parse(this.db.get<{ list: string }>(sql)?.list ?? "[]"));
  }

  file(path: string): IndexedFile | undefined {
    return this.db.get("SELECT stamp, hash FROM files WHERE path = ?", path);
  }

  /** Without `chunks`, the file keeps those that it has. A chunk that was embedded before has its vector at once. */
  putFile(path: string, { stamp, hash }: IndexedFile, chunks?: readonly NewChunk[]): void {
    const { db } = this;
    db.transaction(() => {
      if (chunks) this.removeFile(path);
      db.run("INSERT OR REPLACE INTO files VALUES (?, ?, ?)", path, stamp, hash);
      for (const { first, last, name, hash, words } of chunks ?? []) {
        const id = db.insert("INSERT INTO chunks VALUES (NULL, ?, ?, ?, ?, ?)", path, first, last, name, hash);
        db.run("INSERT INTO words (rowid, path, names, code, comments) VALUES (?, ?, ?, ?, ?)", id, ...words);
        db.run("INSERT INTO sketches SELECT ?, signs FROM vectors WHERE hash = ?", id, hash);
      }
    });
  }

  removeFile(path: string): void {
    const { db } = this;
    db.transaction(() => {
      for (const { id } of db.all<{ id: number }>("DELETE FROM chunks WHERE path = ? RETURNING id", path)) {
        db.run("DELETE FROM words WHERE rowid = ?", id);
        db.run("DELETE FROM sketches WHERE chunk = ?", id);
      }
      db.run("DELETE FROM files WHERE path = ?", path);
    });
  }

  counts(): { files: number; chunks: number; embedded: number } {
    return this.db.get(
      `SELECT (SELECT count(hash) FROM files) AS files, (SELECT count(*) FROM chunks) AS chunks,
       (SELECT count(*) FROM sketches) AS embedded`,
    ) ?? { files: 0, chunks: 0, embedded: 0 };
  }

  /** The files that differed from git's copy when they were read. Their stamp is no object id. */
  uncommitted(): string[] {
    const sql = "SELECT path FROM files WHERE stamp GLOB '* *' OR stamp = 'gone'";
    return this.db.all<{ path: string }>(sql).map(({ path }) => path);
  }

  /** The files that are there, and left out. */
  skippedCount(): number {
    const sql = "SELECT count(*) AS files FROM files WHERE hash IS NULL AND stamp <> 'gone'";
    return this.db.get<{ files: number }>(sql)?.files ?? 0;
  }

  chunks(ids: readonly number[]): Chunk[] {
    return this.db.all("SELECT * FROM chunks WHERE id IN (SELECT value FROM json_each(?))", JSON.stringify(ids));
  }

  /** In the order in which they were added, from past the id `after`. */
  withoutVector(after: number, limit: number): Chunk[] {
    const sql = "SELECT * FROM chunks WHERE id > ? AND id NOT IN (SELECT chunk FROM sketches) ORDER BY id LIMIT ?";
    return this.db.all(sql, after, limit);
  }

  putVector(hash: string, { signs, vector }: StoredVector): void {
    this.db.run("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?)", hash, signs, new Uint8Array(vector.buffer));
    this.db.run("INSERT OR REPLACE INTO sketches SELECT id, ? FROM chunks WHERE hash = ?", signs, hash);
  }

  /** The vectors of another model are dropped. Gives whether there were any. */
  useModel(id: string): boolean {
    return this.get("model") !== id && this.db.transaction(() => {
      this.set("model", id);
      this.db.run("DELETE FROM sketches");
      return this.db.run("DELETE FROM vectors") > 0;
    });
  }

  /** Vectors outlive their chunks for a while, since a switch back to a branch needs them again. */
  pruneVectors(): void {
    this.db.run(
      `DELETE FROM vectors WHERE (SELECT count(*) FROM vectors) > 2 * (SELECT count(*) FROM chunks) + 100
       AND hash NOT IN (SELECT hash FROM chunks)`,
    );
  }

  /** Every embedded chunk's id, and in the same order their signs, end to end. */
  sketches(): { ids: number[]; signs: Uint8Array } {
    const { ids = "[]", signs } = this.db.get<{ ids: string; signs: Uint8Array | null }>(
      "SELECT json_group_array(chunk) AS ids, unhex(group_concat(signs, '')) AS signs FROM sketches",
    ) ?? {};
    return { ids: JSON.parse(ids), signs: signs ?? new Uint8Array() };
  }

  vectors(ids: readonly number[]): Map<number, Int8Array> {
    const rows = this.db.all<{ id: number; vector: Uint8Array }>(
      "SELECT id, vector FROM chunks JOIN vectors USING (hash) WHERE id IN (SELECT value FROM json_each(?))",
      JSON.stringify(ids),
    );
    return new Map(rows.map(({ id, vector }) => [id, new Int8Array(vector)]));
  }

  /** The number of chunks that hold a term, counted no further than `most`. */
  chunkFrequency(term: string, limit: number): number {
    const sql = "SELECT count(*) AS chunks FROM (SELECT rowid FROM words WHERE words MATCH ? LIMIT ?)";
    return this.db.get<{ chunks: number }>(sql, quote(term), limit)?.chunks ?? 0;
  }

  /** By id, the BM25 scores of the best chunks that hold any of the terms. A term that is given twice counts twice. */
  matching(terms: readonly string[], limit: number): Map<number, number> {
    const rows = !terms.length ? [] : this.db.all<{ id: number; score: number }>(
      `SELECT rowid AS id, -bm25(words, ${WEIGHTS}) AS score FROM words WHERE words MATCH ? ORDER BY 2 DESC LIMIT ?`,
      ...[terms.map(quote).join(" OR "), limit],
    );
    return new Map(rows.map(({ id, score }) => [id, score]));
  }
}

function quote(term: string): string {
  return `"${term.replaceAll('"', '""')}"`;
}
