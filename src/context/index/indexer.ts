import { relative } from "../../platform/paths.ts";
import { KolkError } from "../../protocol/errors.ts";
import type { EmbeddingModel } from "../../providers/ollama/embeddings.ts";
import type { Chunk, CodeTables, IndexedFile, NewChunk } from "../../store/code_tables.ts";
import { sleep } from "../../util/time.ts";
import type { ContextDeps } from "../services.ts";
import { type Embedder, embedSkippingRejected } from "../embedder.ts";
import { linesOf } from "../locate/units.ts";
import { nearestFirst, SourceFiles } from "../source_files.ts";
import { chunksOf, hashOf, passagesOf } from "./chunks.ts";
import { IndexAborted } from "./errors.ts";
import { quantize } from "./vectors.ts";

const MAX_FILES = 5000;
/** Indexing yields to the event loop this often, so that typing stays responsive. */
const SLICE_MS = 8;
/** Batches are sized to take about this long, because a new turn has to wait for the current one. */
const BATCH_MS = 1000;
const MAX_BATCH = 64;
const YIELD_POLL_MS = 250;

export interface IndexRun {
  signal: AbortSignal;
  progress(stage: "reading" | "embedding", done: number, all: number): void;
  /** Whether indexing should pause for more important work. */
  mustYield(stage: "reading" | "embedding"): boolean;
}

export interface IndexOutcome {
  changed: number;
  embedded: number;
  /** True if the stored vectors came from another model. */
  modelChanged: boolean;
  /** The reason why some chunks have no vector. */
  problem?: string;
}

interface FileUpdate extends IndexedFile {
  path: string;
  /** Undefined if the content is unchanged. */
  chunks?: NewChunk[];
}

/** Runs one index update: it stores the terms of every changed file, then embeds the new chunks. */
export class Indexer {
  readonly #sources: SourceFiles;
  readonly #outcome: IndexOutcome = { changed: 0, embedded: 0, modelChanged: false };

  constructor(
    private readonly deps: ContextDeps,
    private readonly tables: CodeTables,
    private readonly embedder: Pick<Embedder, "find">,
    private readonly run: IndexRun,
  ) {
    this.#sources = new SourceFiles(deps);
  }

  async update(): Promise<IndexOutcome> {
    const { tables, run: { signal } } = this;
    // This clears any abort request that was meant for an earlier update.
    tables.set("abort");
    await this.#read();
    try {
      await this.#embed(await this.embedder.find(signal));
    } catch (error) {
      if (signal.aborted || error instanceof IndexAborted || !(error instanceof KolkError)) throw error;
      this.#outcome.problem = error.message;
    }
    return this.#outcome;
  }

  async #read(): Promise<void> {
    const { tables, run, deps: { settings, resolver: { workspace: { root, cwd } } } } = this;
    const { head, stamps } = await this.#sources.stamps(run.signal);
    const known = tables.files();
    const paths = nearestFirst(stamps.keys(), relative(root, cwd));
    const most = settings.index?.maxFiles ?? MAX_FILES;
    let [next, kept] = [0, 0];
    while (next < paths.length && kept < most) {
      await this.#yield("reading");
      const updates: FileUpdate[] = [];
      for (const end = performance.now() + SLICE_MS; kept < most && next < paths.length && performance.now() < end;) {
        const path = paths[next++] ?? "";
        const [file, stamp = ""] = [known.get(path), stamps.get(path)];
        const isCurrent = file?.stamp === stamp;
        // A file that a rule now hides stays in `known`, so it is removed below along with the deleted files.
        if (!isCurrent && this.#sources.isHidden(path)) continue;
        known.delete(path);
        const update = isCurrent ? undefined : await this.#readFile(path, stamp, file);
        if (update) updates.push(update);
        if ((update ?? file)?.hash) kept++;
        if (update?.chunks) this.#outcome.changed++;
      }
      tables.db.transaction(() => updates.forEach(({ path, chunks, ...file }) => tables.putFile(path, file, chunks)));
      run.progress("reading", kept, Math.min(paths.length, most));
    }
    for (const gone = known.entries().toArray(); gone.length; await this.#yield("reading")) {
      tables.db.transaction(() => {
        for (const [path, { hash }] of gone.splice(-20)) {
          tables.removeFile(path);
          if (hash) this.#outcome.changed++;
        }
      });
    }
    tables.db.transaction(() => {
      tables.set("head", head);
      tables.set("hinted");
      tables.set("left_out", next < paths.length ? String(paths.length - next) : "");
      tables.set("built_at", new Date().toISOString());
    });
  }

  async #readFile(path: string, stamp: string, known: IndexedFile | undefined): Promise<FileUpdate> {
    const text = this.#sources.read(path);
    const hash = text === undefined ? null : hashOf(text);
    if (hash === (known?.hash ?? null)) return { path, stamp, hash };
    return { path, stamp, hash, chunks: text ? await chunksOf(path, linesOf(this.deps.scrub(text))) : [] };
  }

  async #embed(model: EmbeddingModel): Promise<void> {
    const { tables, run } = this;
    this.#outcome.modelChanged = tables.useModel(model.id);
    const { chunks, embedded } = tables.counts();
    if (embedded === chunks) return;
    for (let after = 0, size = 2, done = embedded;;) {
      run.progress("embedding", done, chunks);
      await this.#yield("embedding");
      const batch = tables.withoutVector(after, size);
      if (!batch.length) break;
      const started = performance.now();
      const refusal = await embedSkippingRejected(batch, (some) => this.#embedBatch(some, model), model, run.signal);
      this.#outcome.problem ??= refusal?.message;
      const fitting = Math.floor(size * BATCH_MS / (performance.now() - started));
      size = Math.max(1, Math.min(fitting, size * 2, MAX_BATCH));
      after = batch.at(-1)?.id ?? after;
      done += batch.length;
    }
    tables.pruneVectors();
  }

  /** A file that has changed since it was read waits for the next pass. */
  async #embedBatch(batch: Chunk[], model: EmbeddingModel): Promise<void> {
    const { tables } = this;
    const wanted = [...Map.groupBy(batch, ({ path }) => path)].flatMap(([path, chunks]) => {
      const text = this.#sources.read(path);
      if (text === undefined || hashOf(text) !== tables.file(path)?.hash) return [];
      const lines = linesOf(this.deps.scrub(text));
      return chunks.map((chunk) => (
        { hash: chunk.hash, passages: passagesOf(chunk, lines.slice(chunk.first - 1, chunk.last), model) }
      ));
    });
    if (!wanted.length) return;
    const texts = [...new Set(wanted.flatMap(({ passages }) => passages))];
    const vectors = await model.embed("document", texts, this.run.signal);
    tables.db.transaction(() => {
      for (const { hash, passages } of wanted) {
        tables.putVector(hash, quantize(passages.flatMap((text) => vectors[texts.indexOf(text)] ?? [])));
      }
    });
    this.#outcome.embedded += wanted.length;
  }

  async #yield(stage: "reading" | "embedding"): Promise<void> {
    const { tables, run: { signal, mustYield } } = this;
    for (let wait = 0;; wait = YIELD_POLL_MS) {
      await sleep(wait, signal);
      if (tables.get("abort")) throw new IndexAborted();
      if (!mustYield(stage)) return;
    }
  }
}
