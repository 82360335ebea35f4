import { appendFileSync, writeFileSync } from "node:fs";
import type { Encoding } from "./encodings.ts";
import type { Tensor } from "./safetensors.ts";

export type Value =
  | { uint32: number }
  | { float32: number }
  | { bool: boolean }
  | { string: string }
  | { strings: string[] }
  | { int32s: number[] };

const VERSION = 3;
const ALIGNMENT = 32;
const TYPE = { uint32: 4, int32: 5, float32: 6, bool: 7, string: 8, array: 9 };

type Piece = Uint8Array<ArrayBuffer>;

/** Writes a GGUF file, with one tensor in memory at a time. */
export async function writeGguf(
  path: string,
  metadata: Record<string, Value>,
  tensors: (Tensor & { encoding: Encoding })[],
): Promise<void> {
  let offset = 0;
  const directory = tensors.flatMap(({ name, shape, encoding }) => {
    const start = offset;
    offset += aligned(encoding.bytesFor(shape.reduce((product, length) => product * length)));
    return [...text(name), u32(shape.length), ...shape.toReversed().map(u64), u32(encoding.type), u64(start)];
  });
  const entries = Object.entries(metadata);
  const header = new Blob([
    "GGUF",
    u32(VERSION),
    u64(tensors.length),
    u64(entries.length),
    ...entries.flatMap(([key, value]) => [...text(key), ...typed(value)]),
    ...directory,
  ]);
  const append = (bytes: Uint8Array): void => {
    appendFileSync(path, bytes);
    appendFileSync(path, new Uint8Array(aligned(bytes.length) - bytes.length));
  };
  writeFileSync(path, "");
  append(await header.bytes());
  for (const { encoding, load } of tensors) append(encoding.encode(load()));
}

function typed(value: Value): Piece[] {
  if ("uint32" in value) return [u32(TYPE.uint32), u32(value.uint32)];
  if ("float32" in value) return [u32(TYPE.float32), new Uint8Array(Float32Array.of(value.float32).buffer)];
  if ("bool" in value) return [u32(TYPE.bool), Uint8Array.of(Number(value.bool))];
  if ("string" in value) return [u32(TYPE.string), ...text(value.string)];
  return "strings" in value
    ? [u32(TYPE.array), u32(TYPE.string), u64(value.strings.length), ...value.strings.flatMap(text)]
    : [
      u32(TYPE.array),
      u32(TYPE.int32),
      u64(value.int32s.length),
      new Uint8Array(Int32Array.from(value.int32s).buffer),
    ];
}

function aligned(bytes: number): number {
  return Math.ceil(bytes / ALIGNMENT) * ALIGNMENT;
}

function u32(value: number): Piece {
  return new Uint8Array(Uint32Array.of(value).buffer);
}

function u64(value: number): Piece {
  return new Uint8Array(BigUint64Array.of(BigInt(value)).buffer);
}

function text(value: string): Piece[] {
  const bytes = new TextEncoder().encode(value);
  return [u64(bytes.length), bytes];
}
