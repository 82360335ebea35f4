import { requestTokens } from "../agent/compaction/token_counts.ts";
import { promptAfter } from "../agent/history.ts";
import { asKolkError } from "../protocol/errors.ts";
import { pauseOf } from "../store/pauses.ts";
import { sleep } from "../util/time.ts";
import type { SessionServices } from "./services.ts";

const LOAD_POLL_MS = 500;
/** By then the screen is up. */
const REFRESH_VENDORS_AFTER_MS = 1000;

/** Reports a full-screen session's status, and warms up its model and its index. */
export class InteractiveStatus {
  readonly #closed = new AbortController();
  #problem: string | undefined;
  #loading = false;
  #inTurn = false;
  /** What the server's cache is thought to hold. */
  #warm: string | undefined;

  constructor(private readonly services: SessionServices) {
    services.indexing.onProgress = () => this.report();
    services.indexing.start();
    this.#refreshVendors().catch(() => {});
  }

  report(): void {
    const { state, models, history, prompts, indexing } = this.services;
    const { tier: permission, model: named, ...settings } = state.settings;
    const connection = models.current;
    const record = this.services.store.sessions.get(state.id);
    const cooldown = connection && this.services.store.cooldowns.on(connection);
    this.services.session.emit("session.status", {
      ...settings,
      permission,
      title: record?.title,
      model: connection?.reference ?? models.override ?? named,
      detour: models.override ? true : undefined,
      cools_until: cooldown && new Date(cooldown.until).toJSON(),
      paused: !this.#inTurn && pauseOf(this.services.store, state.id) ? true : undefined,
      base_url: state.publicBaseUrl,
      window: connection?.bare.window,
      context_tokens: connection && history.messages.length
        ? Math.round(requestTokens(history, prompts.prefix(settings.mode)))
        : 0,
      // The record gets a turn's cost only at its end.
      cost_usd: (record?.cost_usd ?? 0) + (this.services.session.runningTurn()?.usage.cost_usd ?? 0),
      local: connection?.local && (this.#loading ? "loading" : "ready"),
      indexing: indexing.progress,
      problem: connection ? undefined : this.#problem,
    });
  }

  async prepare(warm: boolean): Promise<void> {
    const { signal } = this.#closed;
    const { models, scrub } = this.services;
    if (!models.current) {
      this.report();
      if (!this.#inTurn) await models.model(signal).catch((error) => this.#problem = scrub(asKolkError(error).message));
    }
    if (signal.aborted) return;
    this.report();
    // The turn will meet the same failure, and report it.
    if (warm) await this.#warmUp().catch(() => {});
  }

  turnStarted(): void {
    this.#inTurn = true;
    this.report();
    this.#watchLoading().catch(() => {});
  }

  turnEnded(): void {
    this.#inTurn = this.#loading = false;
    this.#warm = this.#cacheKey();
    this.report();
    this.services.indexing.catchUp();
  }

  close(): void {
    this.#closed.abort();
  }

  /** Has a local server load the model and read the conversation, so that the turn finds both ready. */
  async #warmUp(): Promise<void> {
    const { signal } = this.#closed;
    const { state, models, history, prompts, extensions } = this.services;
    await extensions.refresh();
    const { loaded, idle } = await models.current?.local?.status(signal) ?? {};
    if (!idle || this.services.store.hasRunningTurn() || this.#inTurn || (loaded && this.#warm === this.#cacheKey())) {
      return;
    }
    this.#warm = this.#cacheKey();
    const { mode, effort } = state.settings;
    const messages = [...history.messages, ...promptAfter(history.messages.at(-1), ".")];
    const model = await models.model(signal);
    await model.chat({ ...prompts.prefix(mode), messages, effort, maxTokens: 1 }, () => {}, signal);
  }

  async #refreshVendors(): Promise<void> {
    const { signal } = this.#closed;
    await sleep(REFRESH_VENDORS_AFTER_MS, signal);
    const { refreshVendors } = await import("../providers/vendors/account.ts");
    await refreshVendors(this.services.models.providers.deps, signal);
  }

  async #watchLoading(): Promise<void> {
    const { signal } = this.#closed;
    while (this.#inTurn) {
      const { current } = this.services.models;
      const loading = current !== undefined && !(await current.local?.status(signal) ?? { loaded: true }).loaded;
      if (!this.#inTurn) return;
      this.#loading = loading;
      if (current) this.report();
      if (current && !loading) return;
      await sleep(LOAD_POLL_MS, signal);
    }
  }

  #cacheKey(): string {
    const { state, models, history } = this.services;
    return JSON.stringify([models.current?.id, state.settings.mode, history.head]);
  }
}
