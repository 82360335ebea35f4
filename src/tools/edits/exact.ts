import { withEnding } from "../files/line_endings.ts";
import type { Splice } from "./splice.ts";

/** Every place where `old` stands, overlapping ones too, whichever line endings either text has. */
export function matchExactly(text: string, old: string, replacement: string): Splice[] {
  const needle = withEnding(old, "\n");
  const starts = offsetMapper(text);
  const ends = offsetMapper(text);
  return occurrences(withEnding(text, "\n"), needle).map((at) => ({
    start: starts(at),
    end: ends(at + needle.length),
    text: replacement,
  }));
}

export function occurrences(text: string, needle: string): number[] {
  const found: number[] = [];
  for (let at = text.indexOf(needle); at >= 0 && needle; at = text.indexOf(needle, at + 1)) found.push(at);
  return found;
}

/** Turns rising offsets in a text's LF form into offsets in the text itself. */
function offsetMapper(text: string): (flatOffset: number) => number {
  let flat = 0;
  let real = 0;
  return (flatOffset) => {
    for (; flat < flatOffset; flat++) real += text[real] === "\r" && text[real + 1] === "\n" ? 2 : 1;
    return real;
  };
}
