import { createHash, type Hash } from "node:crypto";
import { deflateSync, inflateSync } from "node:zlib";
import { mayExist } from "../../platform/files.ts";
import { KolkError } from "../../protocol/errors.ts";
import { tryOrUndefined } from "../../util/attempt.ts";
import type { Database } from "../database.ts";

/** Larger files are stored in chunks, which bounds memory use and makes small changes cheap. */
export const CHUNK_BYTES = 1 << 20;

const ENCODING = { raw: 0, deflated: 1, chunks: 2 } as const;
const MIN_COMPRESSED_BYTES = 1024;
const SAMPLE_BYTES = 16_384;
const BATCH = { bytes: 8 * CHUNK_BYTES, rows: 1000 };

interface Row {
  encoding: number;
  data: Uint8Array;
}

/** Saved content is missing, or fails its checksum. */
export class LostContentError extends KolkError {
  constructor() {
    super("its saved copy is missing or corrupt");
  }
}

/** Stores file contents by their git blob id. */
export class ContentStore {
  readonly #queued = new Map<string, Row>();
  #queuedBytes = 0;

  /** `looseObjects` is the folder in which kolk 0.1.0 kept contents. `onDamage` is called when content is corrupt. */
  constructor(
    private readonly db: Database,
    private readonly looseObjects: string,
    private readonly onDamage: () => void,
  ) {}

  put(content: Uint8Array): string {
    const id = this.queue(content);
    this.flush();
    return id;
  }

  /** Like `put`, but batched for speed: the content is guaranteed to be stored only after `flush`. */
  queue(content: Uint8Array): string {
    const id = hashFor(content.length).update(content).digest("hex");
    if (!this.#isStored(id)) this.#add(id, encode(content));
    return id;
  }

  /**
   * Queues a file, yielding after each chunk of a large one. Returns undefined if the file is unreadable or shrinks
   * while it is read. Database errors are thrown.
   */
  *queueFile(path: string, sizeHint: number): Generator<void, string | undefined> {
    if (sizeHint <= CHUNK_BYTES) {
      const content = tryOrUndefined(() => Deno.readFileSync(path));
      return content && this.queue(content);
    }
    using file = tryOrUndefined(() => Deno.openSync(path));
    if (!file) return undefined;
    const { size } = file.statSync();
    const whole = hashFor(size);
    const ids: string[] = [];
    for (let left = size; left > 0; left -= CHUNK_BYTES) {
      const chunk = tryOrUndefined(() => readExactly(file, Math.min(left, CHUNK_BYTES)));
      if (!chunk) return undefined;
      whole.update(chunk);
      ids.push(this.queue(chunk));
      yield;
    }
    if (ids.length < 2) return ids[0] ?? this.queue(new Uint8Array());
    const id = whole.digest("hex");
    if (!this.#isStored(id)) this.#add(id, { encoding: ENCODING.chunks, data: new TextEncoder().encode(ids.join()) });
    return id;
  }

  flush(): void {
    const rows = [...this.#queued];
    this.#queued.clear();
    this.#queuedBytes = 0;
    if (!rows.length) return;
    this.db.transaction(() => {
      for (const [id, { encoding, data }] of rows) {
        this.db.run("INSERT OR IGNORE INTO contents (id, encoding, data) VALUES (?, ?, ?)", id, encoding, data);
      }
    });
  }

  has(id: string): boolean {
    return this.#isStored(id) || mayExist(this.#loosePath(id));
  }

  get(id: string): Uint8Array {
    const pieces = [...this.read(id)];
    if (pieces.length === 1 && pieces[0]) return pieces[0];
    const whole = new Uint8Array(pieces.reduce((size, { length }) => size + length, 0));
    pieces.reduce((at, piece) => (whole.set(piece, at), at + piece.length), 0);
    return whole;
  }

  /** Yields the content in verified chunks. */
  *read(id: string): Generator<Uint8Array> {
    const row = this.#queued.get(id) ?? this.db.get<Row>("SELECT encoding, data FROM contents WHERE id = ?", id);
    if (row?.encoding === ENCODING.chunks) {
      for (const chunk of chunkIds(row.data)) yield* this.read(chunk);
      return;
    }
    const content = tryOrUndefined(() => !row ? this.#readLoose(id) : row.encoding ? inflateSync(row.data) : row.data);
    if (content && hashFor(content.length).update(content).digest("hex") === id) return yield content;
    if (row) this.db.run("DELETE FROM contents WHERE id = ?", id);
    this.onDamage();
    throw new LostContentError();
  }

  /** Whether the content was saved in chunks, which makes it too large to show. */
  isLarge(id: string): boolean {
    return this.db.get<Row>("SELECT encoding FROM contents WHERE id = ?", id)?.encoding === ENCODING.chunks;
  }

  /** Returns the stored size of every row, and the chunk ids of each large file. */
  inventory(): { sizes: Map<string, number>; chunks: Map<string, string[]> } {
    const sizes = this.db.all<{ id: string; size: number }>("SELECT id, length(data) AS size FROM contents");
    const lists = this.db.all<Row & { id: string }>(
      "SELECT id, data FROM contents WHERE encoding = ?",
      ENCODING.chunks,
    );
    return {
      sizes: new Map(sizes.map(({ id, size }) => [id, size])),
      chunks: new Map(lists.map(({ id, data }) => [id, chunkIds(data)])),
    };
  }

  remove(ids: Iterable<string>): void {
    this.db.transaction(() => {
      for (const id of ids) this.db.run("DELETE FROM contents WHERE id = ?", id);
    });
  }

  /** Copies contents from kolk 0.1.0's object folder into the database. */
  importLoose(ids: Iterable<string>): void {
    for (const id of ids) {
      const content = this.#isStored(id) ? undefined : tryOrUndefined(() => this.#readLoose(id));
      if (content) this.queue(content);
    }
    this.flush();
  }

  #isStored(id: string): boolean {
    return this.#queued.has(id) || this.db.get("SELECT 1 FROM contents WHERE id = ?", id) !== undefined;
  }

  #add(id: string, row: Row): void {
    this.#queued.set(id, row);
    this.#queuedBytes += row.data.length;
    if (this.#queuedBytes > BATCH.bytes || this.#queued.size > BATCH.rows) this.flush();
  }

  #readLoose(id: string): Uint8Array {
    const withHeader = inflateSync(Deno.readFileSync(this.#loosePath(id)));
    return withHeader.subarray(withHeader.indexOf(0) + 1);
  }

  #loosePath(id: string): string {
    return `${this.looseObjects}/${id.slice(0, 2)}/${id.slice(2)}`;
  }
}

function hashFor(size: number): Hash {
  return createHash("sha1").update(`blob ${size}\0`);
}

/** Large content is compressed only if a sample of it compresses well. */
function encode(content: Uint8Array): Row {
  const deflate = (bytes: Uint8Array): Uint8Array => deflateSync(bytes, { level: 1 });
  const isWorthIt = content.length >= MIN_COMPRESSED_BYTES &&
    (content.length < 4 * SAMPLE_BYTES || deflate(content.subarray(0, SAMPLE_BYTES)).length < 0.9 * SAMPLE_BYTES);
  return isWorthIt
    ? { encoding: ENCODING.deflated, data: deflate(content) }
    : { encoding: ENCODING.raw, data: content };
}

function chunkIds(data: Uint8Array): string[] {
  return new TextDecoder().decode(data).split(",");
}

function readExactly(file: Deno.FsFile, size: number): Uint8Array | undefined {
  const bytes = new Uint8Array(size);
  for (let at = 0; at < size;) {
    const count = file.readSync(bytes.subarray(at));
    if (!count) return undefined;
    at += count;
  }
  return bytes;
}
