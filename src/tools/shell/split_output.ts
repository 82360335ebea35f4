import type { PipedGroup, ProcessGroup } from "../../platform/process_groups.ts";
import { withoutUtf16Padding } from "../files/encodings.ts";
import { HeadTailBuffer } from "../output.ts";

export type Streams = Record<"stdout" | "stderr", HeadTailBuffer>;

/** Joins a program's two streams in the order of their arrival, and keeps a copy of each. */
export function withStreams(group: PipedGroup): ProcessGroup & { streams: Streams } {
  const streams = { stdout: new HeadTailBuffer(), stderr: new HeadTailBuffer() };
  const { readable: output, writable } = new TransformStream<Uint8Array<ArrayBuffer>, Uint8Array<ArrayBuffer>>();
  const writer = writable.getWriter();
  const copy = async (source: PipedGroup["output"], kept: HeadTailBuffer): Promise<void> => {
    for await (const text of source.pipeThrough(new TextDecoderStream())) {
      kept.add(withoutUtf16Padding(text));
      await writer.write(new TextEncoder().encode(text));
    }
  };
  Promise.allSettled([copy(group.output, streams.stdout), copy(group.errors, streams.stderr), group.input.close()])
    .then(() => writer.close()).catch(() => {});
  return { ...group, output, streams };
}
