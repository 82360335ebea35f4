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
