import { fileError, statIfExists } from "../../platform/files.ts";
import type { GitStatus } from "../../platform/git.ts";
import { isLocked, type Lock, tryLock } from "../../platform/lock.ts";
import { CodeTables } from "../../store/code_tables.ts";
import { isDamage } from "../../store/database.ts";
import { tryOrUndefined } from "../../util/attempt.ts";
import type { ContextDeps } from "../services.ts";
import type { Embedder } from "../embedder.ts";
import type { Clues } from "../locate/clues.ts";
import type { IndexMatches } from "../locate/file_search.ts";
import type { Query } from "../locate/types.ts";
import { IndexBusy } from "./errors.ts";
import { indexPath, olderIndexPaths } from "./index_path.ts";
import { Indexer, type IndexOutcome, type IndexRun } from "./indexer.ts";
import { search } from "./search.ts";

const QUESTION_LENGTH = 2000;

export type Embedding = Pick<Embedder, "find" | "query">;

export interface IndexStatus {
  files: number;
  chunks: number;
  embedded: number;
  /** The number of files over the `index.maxFiles` limit. */
  leftOut: number;
  /** The number of files that are not UTF-8 text, too large, generated, or may hold credentials. */
  skipped: number;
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
  /** True if the index is updated only when the user runs /index. */
  needsManualUpdate: boolean;
}

/** Builds and queries one project's code index. Any number of processes can read it, but only one can update it. */
export class CodeIndex {
  private constructor(
    readonly path: string,
    private readonly deps: ContextDeps,
    private readonly embedder: Embedding,
  ) {}

  static async of(deps: ContextDeps, embedder: Embedding): Promise<CodeIndex> {
    return new CodeIndex(await indexPath(deps), deps, embedder);
  }

  async update(run: IndexRun, { force = false } = {}): Promise<IndexOutcome> {
    const lock = this.#lock();
    try {
      olderIndexPaths(this.path).filter((path) => !isLocked(`${path}.lock`)).forEach((path) =>
        removeDatabase(path, ".lock")
      );
      if (force) removeDatabase(this.path);
      return await this.#updateTables(run).catch((error) => {
        if (force || !isDamage(error)) throw error;
        removeDatabase(this.path);
        return this.#updateTables(run);
      });
    } finally {
      lock.release();
    }
  }

  /** Returns undefined if the index has never been built. */
  async status(): Promise<IndexStatus | undefined> {
    if (!statIfExists(this.path)) return undefined;
    using tables = await CodeTables.open(this.path);
    return {
      ...tables.counts(),
      skipped: tables.skippedCount(),
      leftOut: Number(tables.get("left_out") ?? 0),
      model: tables.get("model")?.split(" ")[0],
      head: tables.get("head"),
      builtAt: tables.get("built_at"),
      bytes: ["", "-wal"].reduce((sum, ending) => sum + (statIfExists(this.path + ending)?.size ?? 0), 0),
      isRunning: isLocked(`${this.path}.lock`),
    };
  }

  async currentHead(): Promise<string | undefined> {
    return (await this.deps.git.status())?.head;
  }

  /** Asks the process that is indexing to stop. Returns false if there is none. */
  async abort(): Promise<boolean> {
    if (!isLocked(`${this.path}.lock`)) return false;
    using tables = await CodeTables.open(this.path);
    tables.set("abort", "yes");
    return true;
  }

  async lookUp({ query: { text, signal }, clues, status, needsManualUpdate }: Lookup): Promise<IndexMatches> {
    const question = this.deps.scrub(text.slice(0, 2 * QUESTION_LENGTH)).slice(0, QUESTION_LENGTH);
    using tables = await CodeTables.open(this.path);
    const hasDrifted = status && tables.get("built_at") && status.head !== tables.get("head");
    if (needsManualUpdate && hasDrifted) {
      this.#warnOnce(tables, "The code index is stale: HEAD has moved since it was built.");
    }
    const vector = tables.counts().embedded ? await this.embedder.query(question, signal) : undefined;
    if (needsManualUpdate && vector && vector.model !== tables.get("model")) {
      this.#warnOnce(tables, "The embedding model has changed, so code is found by keywords alone.");
    }
    const pulled = hasDrifted ? status.head && await this.deps.git.pathsBetween(tables.get("head"), status.head) : [];
    const isComplete = status && pulled && tables.get("built_at") && !tables.get("left_out");
    const changed = isComplete ? [...status.dirty, ...pulled, ...tables.uncommitted()] : undefined;
    return search(tables, clues, vector, changed);
  }

  /** Each warning is shown once until the next update. */
  #warnOnce(tables: CodeTables, hint: string): void {
    const given = tables.get("hinted") ?? "";
    if (given.includes(hint)) return;
    tables.set("hinted", given + hint);
    this.deps.warn(`${hint} Run /index to update the index.`);
  }

  async #updateTables(run: IndexRun): Promise<IndexOutcome> {
    using tables = await CodeTables.open(this.path);
    return await new Indexer(this.deps, tables, this.embedder, run).update();
  }

  #lock(): Lock {
    const { indexes } = this.deps.paths;
    let lock: Lock | undefined;
    try {
      Deno.mkdirSync(indexes, { recursive: true, mode: 0o700 });
      lock = tryLock(`${this.path}.lock`);
    } catch (error) {
      throw fileError(`store the code index in ${indexes}`, error);
    }
    if (!lock) throw new IndexBusy();
    return lock;
  }
}

function removeDatabase(path: string, ...more: string[]): void {
  for (const ending of ["", "-wal", "-shm", ...more]) tryOrUndefined(() => Deno.removeSync(path + ending));
}
