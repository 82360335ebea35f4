import * as z from "zod/mini";
import { KolkError } from "../../protocol/errors.ts";
import { parseJson } from "../../util/validate.ts";
import { isLoopback } from "../address.ts";
import type { HttpEndpoint } from "../endpoint.ts";
import { ProviderError } from "../errors.ts";
import { describeModel, fullName, isSameModel, listModels } from "./model_info.ts";

export interface EmbeddingModel {
  name: string;
  /** Includes the digest of the weights. Vectors from different ids are not comparable. */
  id: string;
  /** The input limit in tokens. The server truncates longer texts. */
  window: number;
  /** The server's address, if it is on another machine. */
  remote: string | undefined;
  embed(role: Role, texts: readonly string[], signal: AbortSignal): Promise<Float32Array[]>;
}

type Role = "query" | "document";

/** The input prefixes that each model family was trained with. Ollama does not add them. */
const PREFIXES: readonly [RegExp, Record<Role, string>][] = [
  [/nomic/i, { query: "search_query: ", document: "search_document: " }],
  [/\be5\b/i, { query: "query: ", document: "passage: " }],
  [/gemma/i, { query: "task: search result | query: ", document: "title: none | text: " }],
  [/mxbai|bge-(?!m3)|arctic/i, { query: "Represent this sentence for searching relevant passages: ", document: "" }],
];
const ASSUMED_WINDOW = 512;
const MIN_TEXT_LENGTH = 50;
/** Ollama's tokenizer takes minutes on a word of a few thousand letters. */
const LONG_WORD = /([\p{L}\p{N}]{100})[a-zA-Z\d]+/gu;

const answerSchema = z.object({ embeddings: z.array(z.array(z.number()).check(z.minLength(1))) });

/** Throws if the model is not installed or is not a local embedding model. */
export async function findEmbeddingModel(
  endpoint: HttpEndpoint,
  name: string,
  signal: AbortSignal,
): Promise<EmbeddingModel> {
  const [info, installed] = await Promise.all([
    describeModel(endpoint, name, signal),
    listModels(endpoint, "tags", signal),
  ]).catch(rethrowForEmbeddings);
  if (!info) throw new KolkError(`Ollama at ${endpoint.name} has no model ${name}. Run 'ollama pull ${name}'.`);
  if (info.cloud || !info.capabilities.includes("embedding")) {
    throw new KolkError(`${name} is not a local embedding model. Set one in memory.semantic.embeddingModel.`);
  }
  const id = fullName(name).toLowerCase();
  const prefixes = PREFIXES.find(([family]) => family.test(name))?.[1];
  return {
    name,
    id: `${id} ${installed?.find((model) => isSameModel(model.name, name))?.digest ?? ""}`,
    window: info.trainedWindow ?? ASSUMED_WINDOW,
    remote: isLoopback(endpoint.url) ? undefined : endpoint.name,
    embed(role, texts, signal): Promise<Float32Array[]> {
      const input = texts.map((text) => (prefixes?.[role] ?? "") + text.replace(LONG_WORD, "$1"));
      return embedFitting(endpoint, name, input, signal).catch(rethrowForEmbeddings);
    },
  };
}

/** Replaces the advice in a server error, which is written for chat models. */
function rethrowForEmbeddings(error: unknown): never {
  if (!(error instanceof ProviderError)) throw error;
  const remedy = error.fault === "unreachable"
    ? "Start Ollama, or set OLLAMA_HOST."
    : "Check Ollama's log, or set another model in memory.semantic.embeddingModel.";
  throw new KolkError(`${error.message.replace(/\. [A-Z].*/s, "")}. ${remedy}`);
}

/** Shortens texts on overflow. Ollama truncates by itself, except if the tokenizer lacks one of the characters. */
async function embedFitting(
  endpoint: HttpEndpoint,
  model: string,
  texts: string[],
  signal: AbortSignal,
): Promise<Float32Array[]> {
  let body = "";
  try {
    const request = JSON.stringify({ model, input: texts.map((text) => text.toWellFormed()) });
    await endpoint.stream("/api/embed", request, (text) => (body += text, false), signal);
  } catch (error) {
    const [first = ""] = texts;
    if (!(error instanceof ProviderError) || error.fault !== "overflow") throw error;
    if (texts.length === 1 && first.length < MIN_TEXT_LENGTH) throw error;
    const vectors: Float32Array[] = [];
    for (const text of texts.length > 1 ? texts : [first.slice(0, first.length * 2 / 3)]) {
      vectors.push(...await embedFitting(endpoint, model, [text], signal));
    }
    return vectors;
  }
  const vectors = answerSchema.safeParse(parseJson(body)).data?.embeddings;
  if (vectors?.length === texts.length) return vectors.map(unitLength);
  throw new KolkError(`${endpoint.name} did not return one vector per text. Check its log.`);
}

function unitLength(values: number[]): Float32Array {
  const length = Math.hypot(...values) || 1;
  return Float32Array.from(values, (value) => value / length);
}
