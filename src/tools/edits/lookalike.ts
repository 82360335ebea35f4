import { occurrences } from "./exact.ts";
import { keepContext, linesOf, type Splice } from "./splice.ts";

/** One spelling for what looks the same: Unicode forms, quotes, dashes and spaces. */
export function fold(text: string): string {
  return text.normalize("NFD")
    .replace(/[‘’‚‛]/g, "'")
    .replace(/[“”„‟]/g, '"')
    .replace(/[\u2010-\u2015\u2212]/g, "-")
    .replace(/[\u00a0\u2000-\u200a\u202f\u3000]/g, " ")
    .replace(/[\u200b\ufeff]/g, "");
}

/** Matches what differs only in look-alike characters and in blanks at the ends of lines. */
export function matchLookalike(text: string, old: string, replacement: string): Splice[] {
  const { folded, origins } = foldWithOrigins(text);
  const needle = foldWithOrigins(old).folded;
  if (!needle.trim()) return [];
  // Blanks that were dropped from the end of `old` stood for the end of a line.
  const endsLine = /[ \t]$/.test(old);
  return occurrences(folded, needle).flatMap((at) => {
    const after = at + needle.length;
    const next = folded[after] ?? "\n";
    const splitsCharacter = origins[at] === origins[at - 1] || origins[after] === origins[after - 1] ||
      /\p{M}/u.test(next);
    if (splitsCharacter || (endsLine && next !== "\n")) return [];
    const start = origins[at] ?? 0;
    const end = endOfCharacter(text, origins[after - 1] ?? 0);
    return {
      start,
      end,
      text: keepContext(linesOf(text.slice(start, end)), linesOf(old), linesOf(replacement)).join("\n"),
    };
  });
}

/** `origins` has, for each unit of the folded text, the offset of the character that it came from. */
function foldWithOrigins(text: string): { folded: string; origins: number[] } {
  let folded = "";
  const origins: number[] = [];
  for (const { 0: piece, index } of text.matchAll(/\r?\n|[ \t]+|[!-~]+|[^]/gu)) {
    const isBlank = piece[0] === " " || piece[0] === "\t";
    if (isBlank && /^(\r?\n|$)/.test(text.slice(index + piece.length, index + piece.length + 2))) continue;
    const plain = isBlank || /^[!-~]/.test(piece);
    const spelt = plain ? piece : piece === "\r\n" ? "\n" : fold(piece);
    folded += spelt;
    for (let unit = 0; unit < spelt.length; unit++) origins.push(plain ? index + unit : index);
  }
  return { folded, origins };
}

function endOfCharacter(text: string, offset: number): number {
  return offset + (text.startsWith("\r\n", offset) || (text.codePointAt(offset) ?? 0) > 0xffff ? 2 : 1);
}
