import type { Settings } from "../../config/schema.ts";
import { KolkError } from "../../protocol/errors.ts";
import type { Attachment } from "../../protocol/messages.ts";
import type { EmbeddingModel } from "../../providers/ollama/embeddings.ts";
import { type Memory, USER_CATEGORY } from "../../store/memories.ts";
import type { Log } from "../../store/turn_log.ts";
import { sizeOf } from "../../tools/output.ts";
import { oneLine } from "../../util/text.ts";
import type { ContextDeps } from "../services.ts";
import { dot, type Embedder, embedSkippingRejected } from "../embedder.ts";
import { foldCase, keywordsIn, looseStem, wordsIn } from "../tokenizer.ts";
import type { VisibleContext } from "../visible_context.ts";

const RECENT = 30;
const RANKED = 5;
const MAX_LENGTH = 1000;
const BATCH = 16;
const DAY_MS = 86_400_000;

export interface NewMemory {
  content: string;
  category?: string;
  importance?: number;
}

/** Saves, searches and ranks the memories that are visible in one project. */
export class MemoryBank {
  readonly #project: string;
  readonly #semantic: SemanticSettings;
  #backfilled = false;
  #warnedOfFallback = false;

  constructor(private readonly deps: ContextDeps, private readonly embedder: Embedder) {
    this.#project = deps.resolver.workspace.root;
    this.#semantic = deps.settings.memory?.semantic ?? {};
  }

  /** Returns the newest first. */
  list(): Memory[] {
    return this.deps.store.memories.knownIn(this.#project);
  }

  /** `turn` is set when the model saves the memory. */
  async save({ importance = 0.5, ...given }: NewMemory, signal: AbortSignal, turn?: string): Promise<number> {
    const { store, scrub } = this.deps;
    if (given.content.length > MAX_LENGTH) {
      throw new KolkError(`A memory can have at most ${MAX_LENGTH} characters. Save one short fact at a time.`);
    }
    const content = oneLine(scrub(given.content), 2 * MAX_LENGTH);
    if (!content) throw new KolkError("The memory is empty. Provide the fact to save.");
    const category = oneLine(scrub(given.category ?? ""), 30).toLowerCase() || "general";
    const project = category === USER_CATEGORY ? null : this.#project;
    const id = store.memories.save({ content, category, importance, project }, turn);
    if (this.#semantic.enabled) {
      await this.embedder.attempt(signal, (model, brief) => this.#embed([{ id, content }], model, brief));
    }
    return id;
  }

  remove(id: number, turn?: string): Memory {
    const unassigned = turn ? [] : this.deps.store.memories.unassigned();
    const memory = [...this.list(), ...unassigned].find((memory) => memory.id === id);
    if (!memory) throw new KolkError(`Memory ${id} not found. List the memories to see their ids.`);
    this.deps.store.memories.remove(id, turn);
    return memory;
  }

  /** Returns keyword matches, followed by the nearest in meaning if semantic memory is enabled. */
  async search(query: string, signal: AbortSignal): Promise<Memory[]> {
    const all = this.list();
    const overlap = wordOverlap(query);
    const best = (score: (memory: Memory) => number): Memory[] =>
      all.map((memory) => ({ memory, score: score(memory) })).filter(({ score }) => score > 0)
        .sort((a, b) => b.score - a.score).map(({ memory }) => memory);
    const similarity = all.length ? await this.#similarity(query, signal) : undefined;
    return [...new Set([...best(overlap), ...similarity ? best(similarity).slice(0, this.#maxRanked) : []])];
  }

  /** Embeds every memory that has no vector from the current model, and returns the error if one is rejected. */
  async backfill(
    signal: AbortSignal,
    progress?: (done: number, all: number) => void,
  ): Promise<{ made: number; refusal: string | undefined }> {
    const model = await this.embedder.find(signal);
    const lacking = this.deps.store.memories.withoutVector(model.id);
    const embed = (some: Memory[]): Promise<void> => this.#embed(some, model, signal);
    let refusal: KolkError | undefined;
    for (let done = 0; done < lacking.length; done += BATCH) {
      progress?.(done, lacking.length);
      refusal = await embedSkippingRejected(lacking.slice(done, done + BATCH), embed, model, signal) ?? refusal;
    }
    const left = this.deps.store.memories.withoutVector(model.id).length;
    return { made: lacking.length - left, refusal: refusal?.message };
  }

  /** Tells the model which of the memories that it has seen were later deleted. */
  withdrawals(shown: VisibleContext): Attachment[] {
    const given = shown.all("memories").flatMap(({ text }) => text.match(/(?<=^- .*, id )\d+(?=\)$)/gm) ?? []);
    const present = new Set(given.length ? this.list().map(({ id }) => String(id)) : []);
    const lines = [...new Set(given)].filter((id) => !present.has(id))
      .map((id) => `[Memory ${id} was deleted, and no longer holds.]`).filter((line) => !shown.includes(line));
    return lines.length ? [{ kind: "memories", text: lines.join("\n") }] : [];
  }

  /** Returns the memories that are relevant to this prompt and that the model has not seen. */
  async forPrompt(
    prompt: string,
    { shown, budget, signal, log }: { shown: VisibleContext; budget: number; signal: AbortSignal; log: Log },
  ): Promise<Attachment[]> {
    const { enabled, autoBackfillOnStart } = this.#semantic;
    const all = this.deps.store.memories.knownIn(this.#project, enabled ? undefined : RECENT);
    if (!all.length) return [];
    if (enabled && autoBackfillOnStart && !this.#backfilled) {
      this.#backfilled = true;
      // Progress survives a timeout, so the next session continues from there.
      await this.embedder.attempt(signal, (_, brief) => this.backfill(brief));
    }
    const similarity = await this.#similarity(prompt, signal);
    const ranked = similarity && rankMemories(all, similarity, this.#semantic, Date.now()).slice(0, this.#maxRanked);
    const wanted = ranked?.map(({ memory }) => memory) ?? all.slice(0, RECENT);
    const lines = wanted.flatMap((memory) => {
      const line = this.deps.scrub(lineOf(memory));
      // A memory that the model has already seen still counts against the budget.
      budget -= sizeOf(line);
      // Matching only the content is not enough, because it may be part of a sentence that means the opposite.
      const isKnown = shown.includes(line) || shown.includes(savedAs(memory.id));
      return budget < 0 || isKnown ? [] : line;
    });
    log("memory_retrieval", {
      candidates: all.length,
      returned: lines.length,
      topScore: ranked?.[0]?.score ?? null,
      providerAvailable: ranked !== undefined,
    });
    return lines.length ? [{ kind: "memories", text: `You remember from earlier sessions:\n${lines.join("\n")}` }] : [];
  }

  get #maxRanked(): number {
    return this.#semantic.maxMemories ?? RANKED;
  }

  /** Returns undefined if semantic memory is off, embedding fails, or no memory has a vector. */
  async #similarity(query: string, signal: AbortSignal): Promise<((memory: Memory) => number) | undefined> {
    if (!this.#semantic.enabled) return undefined;
    const asked = await this.embedder.query(this.deps.scrub(query), signal);
    if (!asked && !this.#warnedOfFallback) {
      this.#warnedOfFallback = true;
      this.deps.warn(`Memories cannot be ranked by meaning right now. ${this.embedder.lastError}`);
    }
    if (!asked) return undefined;
    const vectors = this.deps.store.memories.vectors(this.#project, asked.model);
    const overlap = wordOverlap(query.slice(0, 2000));
    return !vectors.size ? undefined : (memory) => {
      const vector = vectors.get(memory.id);
      return vector?.length === asked.vector.length ? dot(asked.vector, vector) : overlap(memory);
    };
  }

  async #embed(some: Pick<Memory, "id" | "content">[], model: EmbeddingModel, signal: AbortSignal): Promise<void> {
    const vectors = await model.embed("document", some.map(({ content }) => content), signal);
    some.forEach(({ id }, index) => vectors[index] && this.deps.store.memories.setVector(id, model.id, vectors[index]));
  }
}

export function savedAs(id: number): string {
  return `Saved as memory ${id}.`;
}

export function lineOf({ id, category, content }: Memory): string {
  return `- ${content} (${category}, id ${id})`;
}

export type SemanticSettings = NonNullable<NonNullable<Settings["memory"]>["semantic"]>;

/** Sorts memories by a weighted sum of similarity, importance and recency, best first. */
export function rankMemories(
  memories: readonly Memory[],
  similarityOf: (memory: Memory) => number,
  { rankingWeights, recencyHalflifeDays = 30 }: SemanticSettings,
  now: number,
): { memory: Memory; score: number }[] {
  const { similarity = 0.6, importance = 0.3, recency = 0.1 } = rankingWeights ?? {};
  return memories.map((memory) => {
    const days = Math.max(0, now - memory.created_at) / DAY_MS;
    const freshness = recencyHalflifeDays ? 0.5 ** (days / recencyHalflifeDays) : 0;
    return { memory, score: similarity * similarityOf(memory) + importance * memory.importance + recency * freshness };
  }).sort((a, b) => b.score - a.score);
}

/** Scores a memory by the share of the query's words that it contains. This replaces a missing vector. */
export function wordOverlap(query: string): (memory: Memory) => number {
  const wanted = new Set(keywordsIn(foldCase(query)).map(looseStem));
  const literal = foldCase(query.trim());
  return ({ content, category }) =>
    foldCase(content).includes(literal)
      ? 1
      : wanted.intersection(new Set(wordsIn(foldCase(`${category} ${content}`)).map(looseStem))).size /
        (wanted.size || 1);
}
