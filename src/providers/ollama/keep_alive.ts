import * as z from "zod/mini";
import type { HttpEndpoint } from "../endpoint.ts";
import type { ModelQuery } from "../model.ts";
import { isSameModel } from "./model_info.ts";

const LONGER = "30m";
/** Ollama's default is five minutes, some of which have passed by the time that kolk asks. */
const DEFAULT_LEFT_MS = { least: 240_000, most: 301_000 };

const loadedSchema = z.object({ models: z.array(z.object({ name: z.string(), expires_at: z.string() })) });

/**
 * Decides the `keep_alive` of requests, which would override the server's own OLLAMA_KEEP_ALIVE. That setting shows
 * only in when a model expires, so the first request leaves it alone.
 */
export class KeepAlive {
  value: string | undefined;
  #isKnown: boolean;

  constructor(
    private readonly endpoint: HttpEndpoint,
    private readonly model: string,
    wanted: ModelQuery["keepLoaded"],
  ) {
    this.value = typeof wanted === "number" ? `${wanted}m` : undefined;
    this.#isKnown = wanted !== "longer";
  }

  /** Call this after a reply. */
  async learn(signal: AbortSignal): Promise<void> {
    if (this.#isKnown) return;
    this.#isKnown = true;
    const loaded = await this.endpoint.tryQuery("/api/ps", loadedSchema, signal).catch(() => undefined);
    const left = Date.parse(loaded?.models.find(({ name }) => isSameModel(name, this.model))?.expires_at ?? "") -
      Date.now();
    if (left > DEFAULT_LEFT_MS.least && left < DEFAULT_LEFT_MS.most) this.value = LONGER;
  }
}
