import { KolkError, messageOf } from "../protocol/errors.ts";
import type { EmbeddingModel } from "../providers/ollama/embeddings.ts";
import { ollamaEndpoint } from "../providers/server_settings.ts";
import type { ContextDeps } from "./services.ts";
import { splitIdentifiers } from "./tokenizer.ts";

const DEFAULT_MODEL = "nomic-embed-text";
const AVAILABILITY_MS = 30_000;
/** A turn waits this long for a query embedding, which is enough to load the model. */
const QUERY_MS = 5000;
const QUERY_LENGTH = 2000;

export interface QueryVector {
  /** The id of the embedding model. */
  model: string;
  vector: Float32Array;
}

/** Connects to the embedding model, and caches whether it is available. */
export class Embedder {
  lastError = "";
  #checked: { at: number; model: EmbeddingModel | undefined } | undefined;
  #last: { text: string; answer: QueryVector } | undefined;

  constructor(
    private readonly deps: Pick<ContextDeps, "settings" | "env" | "store" | "warn" | "scrub">,
    private readonly now: () => number = Date.now,
  ) {}

  /** Looks up the model without the cache, and throws if it is unavailable. */
  async find(signal: AbortSignal): Promise<EmbeddingModel> {
    const { settings, env, store, warn, scrub } = this.deps;
    const { provider = "ollama", embeddingModel = DEFAULT_MODEL } = settings.memory?.semantic ?? {};
    if (provider.toLowerCase() !== "ollama") {
      throw new KolkError(`Only Ollama is supported for embeddings. Set memory.semantic.provider to "ollama".`);
    }
    const { findEmbeddingModel } = await import("../providers/ollama/embeddings.ts");
    const bare = await findEmbeddingModel(ollamaEndpoint(env, settings), embeddingModel, signal);
    const model: EmbeddingModel = {
      ...bare,
      embed: (role, texts, signal) => bare.embed(role, texts.map((text) => scrub(text)), signal),
    };
    this.#checked = { at: this.now(), model };
    if (model.remote && store.isFirstNotice(`embeddings at ${model.remote}`)) {
      warn(`Ollama is on another machine, so code and memories are sent to ${model.remote} for embedding.`);
    }
    return model;
  }

  /** Returns undefined if the model is missing, fails or times out. It is then not retried for a while. */
  async attempt<T>(
    signal: AbortSignal,
    work: (model: EmbeddingModel, signal: AbortSignal) => Promise<T>,
  ): Promise<T | undefined> {
    const { availabilityCheckTtlMs = AVAILABILITY_MS } = this.deps.settings.memory?.semantic ?? {};
    const brief = AbortSignal.any([signal, AbortSignal.timeout(QUERY_MS)]);
    try {
      const known = this.#checked && this.now() - this.#checked.at < availabilityCheckTtlMs;
      const model = known ? this.#checked?.model : await this.find(brief);
      return model && await work(model, brief);
    } catch (error) {
      this.lastError = brief.aborted ? `The embedding model timed out after ${QUERY_MS / 1000} s.` : messageOf(error);
      this.#checked = signal.aborted ? undefined : { at: this.now(), model: undefined };
      signal.throwIfAborted();
      return undefined;
    }
  }

  /** Caches the last result, so that memories and code share one request. */
  query(question: string, signal: AbortSignal): Promise<QueryVector | undefined> {
    const text = question.slice(0, QUERY_LENGTH).trim();
    return this.attempt(signal, async (model, brief) => {
      if (this.#last?.text === text && this.#last.answer.model === model.id) return this.#last.answer;
      const input = hasShortWindow(model) ? splitIdentifiers(text) : text;
      const [vector = new Float32Array()] = await model.embed("query", [input], brief);
      this.#last = { text, answer: { model: model.id, vector } };
      return this.#last.answer;
    });
  }
}

/**
 * Embeds a batch, skips the texts that the model rejects, and returns the rejection. Otherwise one bad text would stop
 * every later pass at the same point. Throws if the model rejects all text.
 */
export async function embedSkippingRejected<T>(
  batch: T[],
  embed: (some: T[]) => Promise<void>,
  model: EmbeddingModel,
  signal: AbortSignal,
): Promise<KolkError | undefined> {
  try {
    await embed(batch);
    return undefined;
  } catch (error) {
    if (signal.aborted || !(error instanceof KolkError)) throw error;
    await model.embed("query", ["hello"], signal);
    if (batch.length === 1) return error;
    let refusal: KolkError | undefined;
    for (const one of batch) refusal = await embedSkippingRejected([one], embed, model, signal) ?? refusal;
    return refusal;
  }
}

/** Whether the model's window is too short for a chunk of code. */
export function hasShortWindow({ window }: Pick<EmbeddingModel, "window">): boolean {
  return window < 2048;
}

export function dot(a: Float32Array, b: Float32Array | Int8Array): number {
  let sum = 0;
  for (let index = 0; index < a.length; index++) sum += (a[index] ?? 0) * (b[index] ?? 0);
  return sum;
}
