/** Cuts text that arrives in pieces into lines. */
export class LineSplitter {
  /** What has come since the last line break. */
  unfinished = "";

  /** Gives the lines that this piece ends. A line can have megabytes, so only the piece is searched. */
  add(piece: string): string[] {
    const lines = piece.split("\n");
    lines[0] = this.unfinished + lines[0];
    this.unfinished = lines.pop() ?? "";
    return lines;
  }
}

/** Reads a program's output to its end, so that the program never waits for a reader. */
export async function drain(
  stream: ReadableStream<Uint8Array<ArrayBuffer>>,
  take: (text: string) => void,
): Promise<void> {
  for await (const text of stream.pipeThrough(new TextDecoderStream())) take(text);
}
