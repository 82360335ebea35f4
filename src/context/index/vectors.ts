import type { CodeTables, StoredVector } from "../../store/code_tables.ts";
import { dot } from "../embedder.ts";

/** Sign bits give only a rough ranking, so this many chunks are ranked again by their full vectors. */
const SHORTLIST = 300;
const SAMPLED = 32;

/** Stores one byte per dimension, which is precise enough for ranking. */
export function quantize(passages: readonly Float32Array[]): StoredVector {
  const { length = 0 } = passages[0] ?? {};
  const vector = new Int8Array(length * passages.length);
  passages.forEach((exact, index) => {
    const largest = exact.reduce((most, value) => Math.max(most, Math.abs(value)), 0) || 1;
    vector.set(exact.map((value) => Math.round(value / largest * 127)), index * length);
  });
  const signs = new Uint8Array(Math.ceil(length / 8));
  for (let index = 0; index < length; index++) {
    const sum = passages.reduce((sum, exact) => sum + (exact[index] ?? 0), 0);
    if (sum > 0) signs[index >> 3] = (signs[index >> 3] ?? 0) | 1 << (index & 7);
  }
  return { signs: signs.toHex(), vector };
}

/**
 * Returns the similarity to the query of the nearest chunks and of those in `also`, by id. It is scaled so that 0 is an
 * average chunk and 1 is identical, because each model has its own range of cosines.
 */
export function similarities(tables: CodeTables, query: Float32Array, also: Iterable<number>): Map<number, number> {
  const { ids, signs } = tables.sketches();
  if (!ids.length || signs.length !== ids.length * Math.ceil(query.length / 8)) return new Map();
  const rough = scoreSigns(query, signs);
  const bar = rough.toSorted().at(-SHORTLIST) ?? -Infinity;
  const shortlist = ids.filter((_, index) => (rough[index] ?? 0) >= bar).slice(0, 2 * SHORTLIST);
  const sample = ids.filter((_, index) => index % Math.ceil(ids.length / SAMPLED) === 0);
  const vectors = tables.vectors([...shortlist, ...sample, ...also]);
  const cosines = new Map(vectors.entries().map(([id, vector]) => [id, cosineOf(query, vector)]));
  const sampled = sample.map((id) => cosines.get(id) ?? 0).sort((a, b) => a - b);
  const usual = sampled.length > 2 ? Math.min(sampled[sampled.length - 1 >> 1] ?? 0, 0.9) : 0;
  return new Map(cosines.entries().map(([id, cosine]) => [id, (cosine - usual) / (1 - usual)]));
}

/** Returns the midpoint between the best passage's cosine and the average one. */
function cosineOf(query: Float32Array, passages: Int8Array): number {
  const cosines = Array.from({ length: Math.floor(passages.length / query.length) }, (_, index) => {
    const vector = passages.subarray(index * query.length, (index + 1) * query.length);
    let squares = 0;
    for (let at = 0; at < vector.length; at++) squares += (vector[at] ?? 0) ** 2;
    return dot(query, vector) / (Math.sqrt(squares) || 1);
  });
  return cosines.length && (Math.max(...cosines) + cosines.reduce((a, b) => a + b) / cosines.length) / 2;
}

/** Sums, for each row of sign bits, the query's values at the set bits. A lookup table handles a byte at a time. */
function scoreSigns(query: Float32Array, signs: Uint8Array): Float32Array {
  const width = Math.ceil(query.length / 8);
  const sums = new Float32Array(width * 256);
  for (let byte = 0; byte < width; byte++) {
    for (let bits = 1; bits < 256; bits++) {
      const lowest = 31 - Math.clz32(bits & -bits);
      sums[byte * 256 + bits] = (sums[byte * 256 + (bits & bits - 1)] ?? 0) + (query[byte * 8 + lowest] ?? 0);
    }
  }
  const scores = new Float32Array(signs.length / width);
  for (let row = 0, at = 0; row < scores.length; row++) {
    let sum = 0;
    for (let byte = 0; byte < width; byte++) sum += sums[byte * 256 + (signs[at++] ?? 0)] ?? 0;
    scores[row] = sum;
  }
  return scores;
}
