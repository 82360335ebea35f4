import * as z from "zod/mini";
import type { ModelOptions } from "../../config/schema.ts";
import type { HttpEndpoint } from "../endpoint.ts";

const listSchema = z.object({
  models: z.nullable(z.array(z.object({
    name: z.string(),
    digest: z.optional(z.string()),
    size: z.optional(z.number()),
    size_vram: z.nullish(z.number()),
    remote_host: z.nullish(z.string()),
  }))),
});

const showSchema = z.object({
  capabilities: z.nullish(z.array(z.string())),
  modelfile: z.nullish(z.string()),
  details: z.nullish(z.object({ parameter_size: z.nullish(z.string()) })),
  template: z.nullish(z.string()),
  parameters: z.nullish(z.string()),
  remote_host: z.nullish(z.string()),
  model_info: z.nullish(z.record(z.string(), z.unknown())),
});

export interface OllamaListedModel {
  name: string;
  /** Changes with its weights. */
  digest?: string;
  bytes: number;
  /** The part of a loaded model that is on an accelerator. */
  vramBytes?: number;
  /** Its prompts leave the machine through the local daemon. */
  cloud: boolean;
}

export interface OllamaModelInfo {
  capabilities: string[];
  architecture: string;
  trainedWindow: number | undefined;
  /** The `num_ctx` of its Modelfile. */
  ownWindow: number | undefined;
  parameters?: number;
  /** The bytes of KV cache for each token of the window. */
  cachePerToken?: number;
  /** Where the server keeps its models. */
  folder?: string;
  cloud: boolean;
}

/** Undefined when the server is not Ollama. */
export async function ollamaVersion(endpoint: HttpEndpoint, signal: AbortSignal): Promise<string | undefined> {
  return (await endpoint.tryQuery("/api/version", z.object({ version: z.string() }), signal))?.version;
}

/** `tags` are the installed models and `ps` the loaded ones. Undefined when the server is not Ollama. */
export async function listModels(
  endpoint: HttpEndpoint,
  route: "tags" | "ps",
  signal: AbortSignal,
): Promise<OllamaListedModel[] | undefined> {
  const list = await endpoint.tryQuery(`/api/${route}`, listSchema, signal);
  return list &&
    (list.models ?? []).map((row) => ({
      name: row.name,
      digest: row.digest,
      bytes: row.size ?? 0,
      vramBytes: row.size_vram ?? 0,
      cloud: isCloud(row.name, row),
    }));
}

/** Undefined when the model is not installed. */
export async function describeModel(
  endpoint: HttpEndpoint,
  model: string,
  signal: AbortSignal,
): Promise<OllamaModelInfo | undefined> {
  const shown = await endpoint.tryQuery("/api/show", showSchema, signal, { model });
  if (!shown) return undefined;
  const architecture = String(shown.model_info?.["general.architecture"] ?? "");
  return {
    // Old servers list no capabilities; there the template tells.
    capabilities: shown.capabilities ?? ["completion", ...(shown.template?.includes(".Tools") ? ["tools"] : [])],
    architecture,
    trainedWindow: Number(shown.model_info?.[`${architecture}.context_length`]) || undefined,
    ownWindow: Number(/^num_ctx\s+(\d+)/m.exec(shown.parameters ?? "")?.[1]) || undefined,
    parameters: Number(shown.model_info?.["general.parameter_count"]) ||
      parseParameterSize(shown.details?.parameter_size ?? ""),
    cachePerToken: cacheBytesPerToken(shown.model_info ?? {}, architecture),
    folder: /^FROM (\/.*)\/blobs\/sha256/m.exec(shown.modelfile ?? "")?.[1],
    cloud: isCloud(model, shown),
  };
}

function isCloud(name: string, { remote_host }: { remote_host?: string | null }): boolean {
  return Boolean(remote_host) || /:(.*-)?cloud$/i.test(name);
}

/** A name with no tag means `:latest`. */
export function fullName(model: string): string {
  return /:[^/]*$/.test(model) ? model : `${model}:latest`;
}

/** Ollama takes a name in any letter case, and with or without `:latest`. */
export function isSameModel(one: string, other: string): boolean {
  return fullName(one).toLowerCase() === fullName(other).toLowerCase();
}

/** A model's entry in `models.options`, under any form of its name. */
export function optionsFor(model: string, options: Readonly<Record<string, ModelOptions>> = {}): ModelOptions {
  return Object.entries(options).find(([name]) => isSameModel(name, model))?.[1] ?? {};
}

/** Ollama keeps the cache in 16-bit numbers unless it is told otherwise. */
const BYTES_PER_NUMBER = 2;

/** In these, only one layer in so many sees the whole window. The others keep a short cache of a fixed size. */
const FULL_LAYER_EVERY: Readonly<Record<string, number>> = { gemma2: 2, gemma3: 6, gptoss: 2, "gpt-oss": 2 };

/** What one token of the window takes in the KV cache, from `model_info`. Undefined where that does not tell. */
export function cacheBytesPerToken(info: Record<string, unknown>, architecture: string): number | undefined {
  const field = (name: string): unknown => info[`${architecture}.${name}`];
  const heads = field("attention.head_count");
  const given = field("attention.head_count_kv");
  // Null stands for a list that the server left out, so only a missing count means "as many as there are heads".
  const cached = given === undefined ? heads : given;
  const every = Number(field("full_attention_interval")) || (FULL_LAYER_EVERY[architecture] ?? 1);
  const headsInAllLayers = Array.isArray(cached)
    ? cached.reduce((sum: number, count) => sum + Number(count), 0)
    : Number(cached) * Math.ceil(Number(field("block_count")) / every);
  const key = Number(field("attention.key_length")) || Number(field("embedding_length")) / Number(heads);
  const value = Number(field("attention.value_length")) || key;
  const bytes = headsInAllLayers * (key + value) * BYTES_PER_NUMBER;
  return Number.isFinite(bytes) && bytes > 0 ? Math.round(bytes) : undefined;
}

/** Reads a count such as `1.5B` or `134.52M`. */
export function parseParameterSize(size: string): number | undefined {
  const [, digits, unit = ""] = /^([\d.]+)\s*([KMBT])$/i.exec(size.trim()) ?? [];
  return Math.round(Number(digits) * 1000 ** ("KMBT".indexOf(unit.toUpperCase()) + 1)) || undefined;
}
