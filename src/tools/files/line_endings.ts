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
