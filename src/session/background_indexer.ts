import type { ContextProvider } from "../context/context_provider.ts";
import type { ContextDeps } from "../context/services.ts";
import { IndexAborted, IndexBusy, limitWarning } from "../context/index/errors.ts";
import type { IndexOutcome } from "../context/index/indexer.ts";
import { messageOf } from "../protocol/errors.ts";
import { sleep } from "../util/time.ts";
import type { SessionSecrets } from "./secrets.ts";

/** The screen is drawn, and the model found, before any of this begins. */
const START_DELAY_MS = 1000;
const REPORT_MS = 1000;

interface Pass {
  abort: AbortController;
  done: Promise<IndexOutcome>;
}

/** Updates the code index, on request or in the background, one pass at a time. */
export class BackgroundIndexer {
  progress: string | undefined;
  /** Called when `progress` changes, at most once a second. */
  onProgress: (() => void) | undefined;
  readonly #closed = new AbortController();
  #pass: Pass | undefined;
  #reportedAt = 0;
  #hasFailed = false;

  constructor(
    private readonly context: ContextProvider,
    private readonly deps: ContextDeps & { secrets: SessionSecrets },
    private readonly isInTurn: () => boolean,
  ) {}

  /** Keeps the index up to date from now on. Outside a repository, it is unclear which files belong to the project. */
  start(): void {
    const { settings, paths, resolver: { workspace } } = this.deps;
    if (settings.index?.enabled === false || !workspace.inRepository || workspace.root === paths.home) return;
    if (this.context.isAutoIndexing) return;
    this.context.isAutoIndexing = true;
    sleep(START_DELAY_MS, this.#closed.signal).then(() => this.catchUp(), () => {});
  }

  catchUp(): void {
    if (this.context.isAutoIndexing && !this.#pass && !this.#closed.signal.aborted) void this.#inBackground();
  }

  async run(force: boolean): Promise<IndexOutcome> {
    while (this.#pass) await this.stop();
    // The index keeps words, so every secret must be known before it is built.
    this.deps.secrets.files.finishSearch();
    const abort = new AbortController();
    const signal = AbortSignal.any([abort.signal, this.#closed.signal]);
    const done = this.context.index().then((index) =>
      index.update({
        signal,
        progress: (stage, count, all) =>
          this.#report(`${stage === "reading" ? "indexing" : stage} ${Math.floor(count / (all || 1) * 100)}%`),
        // All sessions share the model's server, and only this one shares the thread.
        mustYield: (stage) => this.isInTurn() || (stage === "embedding" && this.deps.store.hasRunningTurn()),
      }, { force })
    ).finally(() => {
      this.#pass = undefined;
      if (this.progress) this.#report(undefined);
    });
    this.#pass = { abort, done };
    this.#reportedAt = performance.now();
    return await done;
  }

  async stop(): Promise<boolean> {
    const pass = this.#pass;
    pass?.abort.abort();
    await pass?.done.catch(() => {});
    return pass !== undefined;
  }

  async close(): Promise<void> {
    this.#closed.abort();
    await this.stop();
  }

  async #inBackground(): Promise<void> {
    const { context, deps: { store, warn, resolver } } = this;
    try {
      await this.run(false);
      const status = await (await context.index()).status();
      const notice = status && limitWarning(status);
      if (notice && store.isFirstNotice(`limit of ${status.files} files in ${resolver.workspace.root}`)) warn(notice);
    } catch (error) {
      if (error instanceof IndexAborted) context.isAutoIndexing = false;
      if (
        error instanceof IndexAborted || error instanceof IndexBusy || error instanceof DOMException || this.#hasFailed
      ) return;
      this.#hasFailed = true;
      warn(`The code index could not be built. ${messageOf(error)}`);
    }
  }

  #report(progress: string | undefined): void {
    if (progress && (progress === this.progress || performance.now() - this.#reportedAt < REPORT_MS)) return;
    this.#reportedAt = performance.now();
    this.progress = progress;
    if (!this.#closed.signal.aborted) this.onProgress?.();
  }
}
