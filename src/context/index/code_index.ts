import { fileError, statIfExists } from "../../platform/files.ts";
import type { GitStatus } from "../../platform/git.ts";
import { isLocked, type Lock, tryLock } from "../../platform/lock.ts";
import { tryOrUndefined } from "../../util/attempt.ts";
import { CodeTables } from "../../store/code_tables.ts";
import { isDamage } from "../../store/database.ts";
import type { Embedder } from "../embedder.ts";
import type { Clues } from "../locate/clues.ts";
import type { IndexFindings } from "../locate/index_findings.ts";
import type { Query } from "../locate/ranking.ts";
import type { RecallParts } from "../parts.ts";
import { Indexer, type Outcome, type Run } from "./indexer.ts";
import { earlierPaths, indexPath } from "./location.ts";
import { IndexBusy } from "./notices.ts";
import { search } from "./search.ts";

const QUESTION_LENGTH = 2000;

export type Embedding = Pick<Embedder, "find" | "query">;

export interface IndexStatus {
  files: number;
  chunks: number;
  embedded: number;
  /** The files that the limit left out. */
  leftOut: number;
  /** Those that are no plain UTF-8 text, or are too large, made by a machine or hold credentials. */
  unfit: number;
  model: string | undefined;
  head: string | undefined;
  builtAt: string | undefined;
  bytes: number;
  isRunning: boolean;
}

export interface Lookup {
  query: Query;
  clues: Clues;
  status: GitStatus | undefined;
  /** Nothing will bring the index up to date unless the user does. */
  isUnattended: boolean;
}

/** One project's code index. Any number of processes read it, and one at a time builds it. */
export class CodeIndex {
  private constructor(
    readonly path: string,
    private readonly parts: RecallParts,
    private readonly embedder: Embedding,
  ) {}

  static async of(parts: RecallParts, embedder: Embedding): Promise<CodeIndex> {
    return new CodeIndex(await indexPath(parts), parts, embedder);
  }

  async update(run: Run, { force = false } = {}): Promise<Outcome> {
    const lock = this.#lock();
    try {
      earlierPaths(this.path).filter((path) => !isLocked(`${path}.lock`)).forEach((path) => discard(path, ".lock"));
      if (force) discard(this.path);
      return await this.#updateTables(run).catch((error) => {
        if (force || !isDamage(error)) throw error;
        discard(this.path);
        return this.#updateTables(run);
      });
    } finally {
      lock.release();
    }
  }

  /** Undefined before the first pass. */
  async status(): Promise<IndexStatus | undefined> {
    if (!statIfExists(this.path)) return undefined;
    using tables = await CodeTables.open(this.path);
    return {
      ...tables.counts(),
      unfit: tables.unfitCount(),
      leftOut: Number(tables.get("left_out") ?? 0),
      model: tables.get("model")?.split(" ")[0],
      head: tables.get("head"),
      builtAt: tables.get("built_at"),
      bytes: ["", "-wal"].reduce((sum, ending) => sum + (statIfExists(this.path + ending)?.size ?? 0), 0),
      isRunning: isLocked(`${this.path}.lock`),
    };
  }

  async currentHead(): Promise<string | undefined> {
    return (await this.parts.git.status())?.head;
  }

  /** Asks whoever is indexing to stop. Gives whether anybody is. */
  async abort(): Promise<boolean> {
    if (!isLocked(`${this.path}.lock`)) return false;
    using tables = await CodeTables.open(this.path);
    tables.set("abort", "yes");
    return true;
  }

  /** What it knows about a request. */
  async lookUp({ query: { text, signal }, clues, status, isUnattended }: Lookup): Promise<IndexFindings> {
    const question = this.parts.scrub(text.slice(0, 2 * QUESTION_LENGTH)).slice(0, QUESTION_LENGTH);
    using tables = await CodeTables.open(this.path);
    const hasDrifted = status && tables.get("built_at") && status.head !== tables.get("head");
    if (isUnattended && hasDrifted) this.#hint(tables, "The code index is stale: HEAD has moved since it was built.");
    const vector = tables.counts().embedded ? await this.embedder.query(question, signal) : undefined;
    if (isUnattended && vector && vector.model !== tables.get("model")) {
      this.#hint(tables, "The embedding model has changed, so code is found by keywords alone.");
    }
    const pulled = hasDrifted ? status.head && await this.parts.git.pathsBetween(tables.get("head"), status.head) : [];
    const isComplete = status && pulled && tables.get("built_at") && !tables.get("left_out");
    const changed = isComplete ? [...status.dirty, ...pulled, ...tables.uncommitted()] : undefined;
    return search(tables, clues, vector, changed);
  }

  /** Each is given once, until the next pass. */
  #hint(tables: CodeTables, hint: string): void {
    const given = tables.get("hinted") ?? "";
    if (given.includes(hint)) return;
    tables.set("hinted", given + hint);
    this.parts.warn(`${hint} /index brings it up to date.`);
  }

  async #updateTables(run: Run): Promise<Outcome> {
    using tables = await CodeTables.open(this.path);
    return await new Indexer(this.parts, tables, this.embedder, run).update();
  }

  #lock(): Lock {
    const { indexes } = this.parts.paths;
    let lock: Lock | undefined;
    try {
      Deno.mkdirSync(indexes, { recursive: true, mode: 0o700 });
      lock = tryLock(`${this.path}.lock`);
    } catch (error) {
      throw fileError(`keep the code index in ${indexes}`, error);
    }
    if (!lock) throw new IndexBusy();
    return lock;
  }
}

function discard(path: string, ...more: string[]): void {
  for (const ending of ["", "-wal", "-shm", ...more]) tryOrUndefined(() => Deno.removeSync(path + ending));
}
