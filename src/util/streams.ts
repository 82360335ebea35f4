/** Splits streamed text into lines. */
export class LineSplitter {
  /** The text after the last line break. */
  unfinished = "";

  /** Returns the lines that `piece` completes. Lines can be megabytes long, so only the new piece is searched. */
  add(piece: string): string[] {
    const lines = piece.split("\n");
    lines[0] = this.unfinished + lines[0];
    this.unfinished = lines.pop() ?? "";
    return lines;
  }
}

/** Reads a process's output to the end, so that the process never blocks on a full pipe. */
export async function drain(
  stream: ReadableStream<Uint8Array<ArrayBuffer>>,
  take: (text: string) => void,
): Promise<void> {
  for await (const text of stream.pipeThrough(new TextDecoderStream())) take(text);
}
