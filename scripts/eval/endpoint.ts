import { KolkError } from "../../src/protocol/errors.ts";
import { apiAddress, ollamaAddress } from "../../src/providers/address.ts";
import { startLlamaServer } from "../model/mod.ts";
import type { Options } from "./options.ts";
import type { Conditions } from "./results.ts";

export interface Endpoint {
  /** The OpenAI-compatible API. */
  baseUrl: string;
  /** Set where kolk is to use Ollama's own API. */
  ollamaHost?: string;
  /** Where kolk looks for Ollama's other models, if the chat model is elsewhere. */
  embedderHost?: string;
  apiKey?: string;
}

const PROBE_MS = 30_000;

export async function openEndpoint(
  { local, baseUrl }: Options,
  { model, window }: Conditions,
): Promise<Endpoint & AsyncDisposable> {
  const embedderHost = Deno.env.get("OLLAMA_HOST");
  if (local) {
    const server = await startLlamaServer({ model, contextSize: window, log: console.error });
    return { baseUrl: server.baseUrl, embedderHost, [Symbol.asyncDispose]: server.stop };
  }
  const theirs = { apiKey: Deno.env.get("KOLK_API_KEY") || undefined, [Symbol.asyncDispose]: () => Promise.resolve() };
  if (baseUrl !== undefined) return { ...theirs, embedderHost, baseUrl: apiAddress(baseUrl, "--base-url").href };
  const ollamaHost = ollamaAddress(Deno.env.get("OLLAMA_HOST")).href.replace(/\/$/, "");
  return { ...theirs, baseUrl: `${ollamaHost}/v1`, ollamaHost };
}

/** A server that is gone must stop the run, or its absence would be recorded as the agent's failures. */
export async function requireServer({ baseUrl }: Endpoint): Promise<void> {
  const response = await fetch(`${baseUrl}/models`, { signal: AbortSignal.timeout(PROBE_MS) }).catch(() => undefined);
  if (response) return await response.body?.cancel();
  throw new KolkError(
    `No server is responding at ${baseUrl}. Start it, or pass --base-url or --local, and run this again.`,
  );
}
