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
