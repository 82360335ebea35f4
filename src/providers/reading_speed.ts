import * as z from "zod/mini";
import { fullText } from "../protocol/messages.ts";
import type { ModelCatalogCache } from "../store/model_tables.ts";
import type { ChatRequest, Reply } from "./model.ts";

/** A shorter prompt would mostly measure the server's overhead. */
const MIN_TOKENS = 300;
const SAMPLES = 5;
const CHARACTERS_PER_TOKEN = 3.5;

/** Tracks a model's prompt processing speed from the server's timings. All sessions share the samples. */
export class ReadingSpeed {
  #lastPrompt: string | undefined;

  /** `checked` is the speed that `/localia check` measured. It is used until there are samples. */
  constructor(
    private readonly catalogs: ModelCatalogCache,
    private readonly model: string,
    private readonly checked?: number,
  ) {}

  /** Uses the median, because a sample may have been served from the cache. */
  get tokensPerSecond(): number | undefined {
    const samples = this.#samples().toSorted((a, b) => a - b);
    return samples[samples.length - 1 >> 1] ?? this.checked;
  }

  measure({ system, messages }: ChatRequest, { reading }: Reply): void {
    if (!reading?.ms) return;
    const texts = [system, ...messages.map(fullText)];
    const [prompt, last] = [texts.join(""), this.#lastPrompt ?? texts.slice(0, -1).join("")];
    this.#lastPrompt = prompt;
    let shared = 0;
    while (shared < last.length && prompt[shared] === last[shared]) shared++;
    // Ollama's count includes cached tokens.
    const tokens = Math.min(reading.tokens, (prompt.length - shared) / CHARACTERS_PER_TOKEN);
    if (tokens < MIN_TOKENS) return;
    this.catalogs.set(this.#key, [...this.#samples(), Math.round(tokens / reading.ms * 1000)].slice(-SAMPLES));
  }

  get #key(): string {
    return `reading speed of ${this.model}`;
  }

  #samples(): number[] {
    return z.array(z.number()).safeParse(this.catalogs.get(this.#key)?.value).data ?? [];
  }
}
