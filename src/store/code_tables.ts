import { Database } from "./database.ts";

/** The index stores no source text: results are always read from the project. */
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

/** The BM25 weights for a match in the path, a defined name, the code and the comments. */
const WEIGHTS = "0.5, 2, 1, 0.5";

export interface IndexedFile {
  /** Changes whenever the file may have changed. */
  stamp: string;
  /** The hash of the text, or null if the file was skipped. */
  hash: string | null;
}

export interface Chunk {
  id: number;
  path: string;
  first: number;
  last: number;
  /** The name of the enclosing definition, or "" at the top level. */
  name: string;
  hash: string;
}

export interface NewChunk extends Omit<Chunk, "id" | "path"> {
  words: [path: string, names: string, code: string, comments: string];
}

/** A chunk's concatenated passage vectors, and the sign bits of their sum in hex for a fast first pass. */
export interface StoredVector {
  signs: string;
  vector: Int8Array;
}

type Key = "head" | "hinted" | "model" | "built_at" | "left_out" | "abort";

/** Stores one project's code index. The database is disposable, because it can be rebuilt. */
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
    // Reading one JSON value is several times faster than reading a row per file.
    const sql =
      "SELECT json_group_array(json_array(path, json_object('stamp', stamp, 'hash', hash))) AS list FROM files";
    return new Map(JSON.parse(this.db.get<{ list: string }>(sql)?.list ?? "[]"));
  }

  file(path: string): IndexedFile | undefined {
    return this.db.get("SELECT stamp, hash FROM files WHERE path = ?", path);
  }

  /** Without `chunks`, the file's chunks are kept. A chunk that was embedded before reuses its vector. */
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

  /** Lists the files that differed from git's copy when indexed, whose stamp is therefore not an object id. */
  uncommitted(): string[] {
    const sql = "SELECT path FROM files WHERE stamp GLOB '* *' OR stamp = 'gone'";
    return this.db.all<{ path: string }>(sql).map(({ path }) => path);
  }

  /** Counts the files that exist but were not indexed. */
  skippedCount(): number {
    const sql = "SELECT count(*) AS files FROM files WHERE hash IS NULL AND stamp <> 'gone'";
    return this.db.get<{ files: number }>(sql)?.files ?? 0;
  }

  chunks(ids: readonly number[]): Chunk[] {
    return this.db.all("SELECT * FROM chunks WHERE id IN (SELECT value FROM json_each(?))", JSON.stringify(ids));
  }

  /** Lists chunks that are not embedded yet, in id order, starting after the id `after`. */
  withoutVector(after: number, limit: number): Chunk[] {
    const sql = "SELECT * FROM chunks WHERE id > ? AND id NOT IN (SELECT chunk FROM sketches) ORDER BY id LIMIT ?";
    return this.db.all(sql, after, limit);
  }

  putVector(hash: string, { signs, vector }: StoredVector): void {
    this.db.run("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?)", hash, signs, new Uint8Array(vector.buffer));
    this.db.run("INSERT OR REPLACE INTO sketches SELECT id, ? FROM chunks WHERE hash = ?", signs, hash);
  }

  /** Drops the vectors of any other model, and returns whether there were any. */
  useModel(id: string): boolean {
    return this.get("model") !== id && this.db.transaction(() => {
      this.set("model", id);
      this.db.run("DELETE FROM sketches");
      return this.db.run("DELETE FROM vectors") > 0;
    });
  }

  /** Vectors outlive their chunks for a while, because a switch back to a branch needs them again. */
  pruneVectors(): void {
    this.db.run(
      `DELETE FROM vectors WHERE (SELECT count(*) FROM vectors) > 2 * (SELECT count(*) FROM chunks) + 100
       AND hash NOT IN (SELECT hash FROM chunks)`,
    );
  }

  /** Returns the ids of all embedded chunks, and their concatenated sign bits in the same order. */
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

  /** Counts the chunks that contain a term, up to `limit`. */
  chunkFrequency(term: string, limit: number): number {
    const sql = "SELECT count(*) AS chunks FROM (SELECT rowid FROM words WHERE words MATCH ? LIMIT ?)";
    return this.db.get<{ chunks: number }>(sql, quote(term), limit)?.chunks ?? 0;
  }

  /** Returns the BM25 scores of the best chunks containing any of the terms, by id. A repeated term counts twice. */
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
