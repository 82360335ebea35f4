import { closeSync, openSync, readSync } from "node:fs";
import * as z from "zod/mini";

const entry = z.object({
  dtype: z.literal("BF16"),
  shape: z.array(z.int()),
  data_offsets: z.tuple([z.int(), z.int()]),
});

export interface Tensor {
  name: string;
  /** Rows first. */
  shape: number[];
  load(): Float32Array;
}

/** The tensors of a safetensors file of bfloat16 weights. Each is read only when it is loaded. */
export function tensorsIn(path: string): Tensor[] {
  const headerBytes = Number(new DataView(readAt(path, 0, 8)).getBigUint64(0, true));
  const { __metadata__: _, ...entries } = JSON.parse(new TextDecoder().decode(readAt(path, 8, headerBytes)));
  return Object.entries(z.record(z.string(), entry).parse(entries)).map(([name, { shape, data_offsets }]) => {
    const [start, end] = data_offsets;
    return { name, shape, load: () => widen(new Uint16Array(readAt(path, 8 + headerBytes + start, end - start))) };
  });
}

/** A bfloat16 is the upper half of a float32. */
function widen(halves: Uint16Array): Float32Array {
  const words = new Uint32Array(halves.length);
  for (let index = 0; index < halves.length; index++) words[index] = halves[index]! << 16;
  return new Float32Array(words.buffer);
}

function readAt(path: string, position: number, length: number): ArrayBuffer {
  const bytes = new Uint8Array(length);
  const file = openSync(path, "r");
  try {
    if (readSync(file, bytes, 0, length, position) < length) throw new Error(`${path} is truncated`);
    return bytes.buffer;
  } finally {
    closeSync(file);
  }
}
