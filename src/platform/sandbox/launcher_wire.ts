// What kolk and its launcher say to each other: one JSON value a line. The first line to it holds the restrictions.
import { LineSplitter } from "../../util/line_splitter.ts";
import type { StartOptions } from "../process_groups.ts";

export type Request =
  | { type: "spawn"; command: number; argv: string[]; options: StartOptions }
  | { type: "release" | "discard"; command: number };

export type Report =
  | { type: "ready" }
  | { type: "spawned"; command: number; pid: number }
  | { type: "failed"; command: number; message: string }
  | { type: "output"; command: number; base64: string }
  | { type: "drained"; command: number }
  | { type: "exited"; command: number; code: number };

export function toLine(message: unknown): Uint8Array {
  return new TextEncoder().encode(`${JSON.stringify(message)}\n`);
}

export async function* linesOf(stream: ReadableStream<Uint8Array>): AsyncGenerator<string> {
  const decoder = new TextDecoder();
  const lines = new LineSplitter();
  for await (const chunk of stream) yield* lines.add(decoder.decode(chunk, { stream: true }));
}
