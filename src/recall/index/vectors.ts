import type { CodeTables, StoredVector } from "../../store/code_tables.ts";
import { dot } from "../embedder.ts";

/** The signs alone rank roughly, so this many are ranked again by their whole vectors. */
const SHORTLIST = 300;
const SAMPLED = 32;

/** One byte for each dimension, which changes no ranking that matters. */
export function toStored(exact: Float32Array): StoredVector {
  const largest = exact.reduce((most, value) => Math.max(most, Math.abs(value)), 0) || 1;
  const signs = new Uint8Array(Math.ceil(exact.length / 8));
  exact.forEach((value, index) => {
    if (value > 0) signs[index >> 3] = (signs[index >> 3] ?? 0) | 1 << (index & 7);
  });
  return { signs: signs.toHex(), vector: Int8Array.from(exact, (value) => Math.round(value / largest * 127)) };
}

/**
 * By id, how near the nearest chunks and the `also` ones are to the query: 0 is as near as an average chunk,
 * and 1 is the same. Plain cosines could not be compared, since each model has its own range.
 */
export function nearness(tables: CodeTables, query: Float32Array, also: Iterable<number>): Map<number, number> {
  const { ids, signs } = tables.sketches();
  if (!ids.length || signs.length !== ids.length * Math.ceil(query.length / 8)) return new Map();
  const rough = scoreSigns(query, signs);
  const bar = rough.toSorted().at(-SHORTLIST) ?? -Infinity;
  const shortlist = ids.filter((_, index) => (rough[index] ?? 0) >= bar).slice(0, 2 * SHORTLIST);
  const sample = ids.filter((_, index) => index % Math.ceil(ids.length / SAMPLED) === 0);
  const cosines = new Map(
    tables.vectors([...shortlist, ...sample, ...also]).entries()
      .map(([id, vector]) => [id, dot(query, vector) / (Math.sqrt(vector.reduce((sum, x) => sum + x * x, 0)) || 1)]),
  );
  const sampled = sample.map((id) => cosines.get(id) ?? 0).sort((a, b) => a - b);
  const usual = sampled.length > 2 ? Math.min(sampled[sampled.length - 1 >> 1] ?? 0, 0.9) : 0;
  return new Map(cosines.entries().map(([id, cosine]) => [id, (cosine - usual) / (1 - usual)]));
}

/** For each row of signs, the sum of the query's values where its bits are set, looked up a byte at a time. */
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
