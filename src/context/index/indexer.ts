import { relative } from "../../platform/paths.ts";
import { sleep } from "../../util/time.ts";
import { KolkError } from "../../protocol/errors.ts";
import type { EmbeddingModel } from "../../providers/ollama/embeddings.ts";
import type { Chunk, CodeTables, IndexedFile, NewChunk } from "../../store/code_tables.ts";
import { type Embedder, embedSkippingRejected } from "../embedder.ts";
import type { ContextDeps } from "../deps.ts";
import { linesOf } from "../locate/units.ts";
import { nearestFirst, SourceFiles } from "../source_files.ts";
import { chunksOf, hashOf, passagesOf } from "./chunks.ts";
import { IndexAborted } from "./errors.ts";
import { quantize } from "./vectors.ts";

const MAX_FILES = 5000;
/** A key that is typed meanwhile waits no longer than this, and one file. */
const SLICE_MS = 8;
/** A turn that begins meanwhile waits for the model's server about this long. */
const BATCH_MS = 1000;
const MAX_BATCH = 64;
const YIELD_POLL_MS = 250;

export interface IndexRun {
  signal: AbortSignal;
  progress(stage: "reading" | "embedding", done: number, all: number): void;
  /** Whether work that matters more is going on. */
  mustYield(stage: "reading" | "embedding"): boolean;
}

export interface IndexOutcome {
  changed: number;
  embedded: number;
  /** The vectors were another model's. */
  modelChanged: boolean;
  /** Why chunks are left without a vector. */
  problem?: string;
}

interface FileUpdate extends IndexedFile {
  path: string;
  /** Undefined where its content is as it was. */
  chunks?: NewChunk[];
}

/** One pass that brings the index up to date: first the words of every file, then the vectors. */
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
    // Without a value this clears the key, here a request to stop that was meant for an earlier pass.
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
        // What a rule hides stays among the known files that are left over, and is removed with them.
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
      const batch = tables.lackingVector(after, size);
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
