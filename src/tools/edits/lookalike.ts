import { keepContext, linesOf, occurrences, type Splice } from "./splice.ts";

/** Normalises characters that look the same: Unicode forms, quotes, dashes and spaces. */
export function fold(text: string): string {
  if (!/[\u0080-\uffff]/.test(text)) return text;
  return text.normalize("NFD")
    .replace(/[‘’‚‛]/g, "'")
    .replace(/[“”„‟]/g, '"')
    .replace(/[\u2010-\u2015\u2212]/g, "-")
    .replace(/[\u00a0\u2000-\u200a\u202f\u3000]/g, " ")
    .replace(/[\u200b\ufeff]/g, "");
}

/** Matches what differs only in look-alike characters and in blanks at the ends of lines. */
export function matchLookalike(text: string, old: string, replacement: string): Splice[] {
  const { folded, originOf } = foldWithOrigins(text);
  const needle = foldWithOrigins(old).folded;
  if (!needle.trim()) return [];
  // Blanks that were dropped from the end of `old` stood for the end of a line.
  const endsLine = /[ \t]$/.test(old);
  return occurrences(folded, needle).flatMap((at) => {
    const after = at + needle.length;
    const next = folded[after] ?? "\n";
    const splitsCharacter = originOf(at) === originOf(at - 1) || originOf(after) === originOf(after - 1) ||
      /\p{M}/u.test(next);
    if (splitsCharacter || (endsLine && next !== "\n")) return [];
    const start = originOf(at);
    const end = endOfCharacter(text, originOf(after - 1));
    return {
      start,
      end,
      text: keepContext(linesOf(text.slice(start, end)), linesOf(old), linesOf(replacement)).join("\n"),
    };
  });
}

/** Blanks at the end of a line, CRLF, and all that is not ASCII. */
const FOLDABLE = /(?<![ \t])[ \t]+(?=\r?\n|$)|\r\n|\P{ASCII}/gu;

/**
 * `originOf` maps an offset in the folded text to one in the original. Only the points where the two diverge are
 * stored, because a full table would take many times the file's size.
 */
function foldWithOrigins(text: string): { folded: string; originOf(unit: number): number } {
  const [units, origins] = [[-1], [-1]];
  const spellings = new Map([["\r\n", "\n"]]);
  let shift = 0;
  const folded = text.replace(FOLDABLE, (piece: string, index: number) => {
    const spelt = spellings.get(piece) ?? (piece[0] === " " || piece[0] === "\t" ? "" : fold(piece));
    spellings.set(piece, spelt);
    if (spelt.length === 1 && piece.length === 1) return spelt;
    for (let unit = 1; unit <= spelt.length || unit === 1; unit++) {
      units.push(index + shift + Math.min(unit, spelt.length));
      origins.push(unit < spelt.length ? index : index + piece.length);
    }
    shift += spelt.length - piece.length;
    return spelt;
  });
  const originOf = (unit: number): number => {
    let [low, high] = [0, units.length];
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if ((units[middle] ?? 0) <= unit) low = middle;
      else high = middle;
    }
    return (origins[low] ?? 0) + unit - (units[low] ?? 0);
  };
  return { folded, originOf };
}

function endOfCharacter(text: string, offset: number): number {
  return offset + (text.startsWith("\r\n", offset) || (text.codePointAt(offset) ?? 0) > 0xffff ? 2 : 1);
}
