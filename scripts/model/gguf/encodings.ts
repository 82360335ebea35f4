/** How GGUF stores a tensor's values. */
export interface Encoding {
  /** ggml's number for it. */
  type: number;
  bytesFor(count: number): number;
  encode(values: Float32Array): Uint8Array;
}

/** The values that share one float16 scale. */
const BLOCK = 32;
const SCALE_BYTES = 2;

export const F32: Encoding = {
  type: 0,
  bytesFor: (count) => count * 4,
  encode: (values) => new Uint8Array(values.buffer, values.byteOffset, values.byteLength),
};

/** Value n is the low half of byte n, and value n + 16 the high half. Each stands for (half − 8) × scale. */
export const Q4_0: Encoding = inBlocks(2, BLOCK / 2, (extreme) => extreme / -8, (values, from, factor, bytes, to) => {
  for (let n = 0; n < BLOCK / 2; n++) {
    const low = Math.min(15, (values[from + n]! * factor + 8.5) | 0);
    const high = Math.min(15, (values[from + n + BLOCK / 2]! * factor + 8.5) | 0);
    bytes[to + n] = low | high << 4;
  }
});

/** Each value is a signed byte × scale. */
export const Q8_0: Encoding = inBlocks(
  8,
  BLOCK,
  (extreme) => Math.abs(extreme) / 127,
  (values, from, factor, bytes, to) => {
    for (let n = 0; n < BLOCK; n++) bytes[to + n] = Math.round(values[from + n]! * factor);
  },
);

type Pack = (values: Float32Array, from: number, factor: number, bytes: Uint8Array, to: number) => void;

function inBlocks(type: number, packedBytes: number, scaleFor: (extreme: number) => number, pack: Pack): Encoding {
  const blockBytes = SCALE_BYTES + packedBytes;
  const bytesFor = (count: number): number => count / BLOCK * blockBytes;
  const encode = (values: Float32Array): Uint8Array => {
    const bytes = new Uint8Array(bytesFor(values.length));
    const scales = new Float16Array(bytes.buffer);
    for (let from = 0, to = 0; from < values.length; from += BLOCK, to += blockBytes) {
      let extreme = 0;
      for (let n = from; n < from + BLOCK; n++) if (Math.abs(values[n]!) > Math.abs(extreme)) extreme = values[n]!;
      const scale = scaleFor(extreme);
      scales[to / SCALE_BYTES] = scale;
      pack(values, from, scale ? 1 / scale : 0, bytes, to + SCALE_BYTES);
    }
    return bytes;
  };
  return { type, bytesFor, encode };
}
