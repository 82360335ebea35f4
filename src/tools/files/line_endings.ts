export type LineEnding = "\n" | "\r\n";

/** The ending that most of the text's lines have. Undefined when it has no line break. */
export function usualEnding(text: string): LineEnding | undefined {
  const all = text.split("\n").length - 1;
  if (!all) return undefined;
  return text.split("\r\n").length - 1 > all / 2 ? "\r\n" : "\n";
}

export function withEnding(text: string, ending: LineEnding | undefined): string {
  return ending ? text.replace(/\r?\n/g, ending) : text;
}

/** Whether the lines end in CR alone, as on the classic Mac. Beside an LF, a lone CR is content. */
export function hasOnlyCr(text: string): boolean {
  return text.includes("\r") && !text.includes("\n");
}

/** The text with LF endings, whichever of the three kinds it has. */
export function withLf(text: string): string {
  return text.replaceAll(hasOnlyCr(text) ? "\r" : "\r\n", "\n");
}
