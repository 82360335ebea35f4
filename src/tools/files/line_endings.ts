export type LineEnding = "\n" | "\r\n";

/** Returns the most common line ending, or undefined if the text has no line break. */
export function usualEnding(text: string): LineEnding | undefined {
  const all = countOf("\n", text);
  if (!all) return undefined;
  return countOf("\r\n", text) > all / 2 ? "\r\n" : "\n";
}

export function countOf(ending: LineEnding, text: string): number {
  let count = 0;
  for (let at = text.indexOf(ending); at >= 0; at = text.indexOf(ending, at + 1)) count++;
  return count;
}

export function withEnding(text: string, ending: LineEnding | undefined): string {
  if (ending === "\n") return text.replaceAll("\r\n", ending);
  return ending ? text.replace(/\r?\n/g, ending) : text;
}

/** Whether the lines end in CR alone, as on the classic Mac. Beside an LF, a lone CR is content. */
export function hasOnlyCr(text: string): boolean {
  return text.includes("\r") && !text.includes("\n");
}

export function withLf(text: string): string {
  return text.replaceAll(hasOnlyCr(text) ? "\r" : "\r\n", "\n");
}
