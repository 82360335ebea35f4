// ripgrep and PCRE do not support JavaScript's regular expressions. They only rule files out, so a looser pattern is
// enough.

const TOKEN = String
  .raw`\\(?:k<[^>]*>|\d+|x[\da-fA-F]{2}|u[\da-fA-F]{4}|c[A-Za-z]|.)|\[(?:\\.|[^\]\\])*\]|\((?:\?(?:<?[=!]|<[^>]*>|[^:]*:))?|(?:[*+?]|\{\d+(?:,\d*)?\})\??|.`;
const UNICODE_TOKEN = String.raw`\\[pPu]\{[^}]*\}|${TOKEN}`;
const QUANTIFIER = /^(?:([*+?])|\{(\d+)(,?)(\d*)\})\??$/;
/** A group with flags of its own, and the one escape that is two characters. */
const UNSUPPORTED = /^(?:\(\?[a-z-]+:|\\c)$/;
const MAY_MATCH_NON_ASCII = /^\.$|^\[\^|[^\0-\x7f]|\\[DSWspPux\d]/;
const MAX_BYTES_IN_A_CHARACTER = 4;
const ASCII = Array.from({ length: 128 }, (_, code) => String.fromCharCode(code));

/** These programs treat a BOM, and the CR of a line ending, as text. */
const ASSERTIONS: Record<string, string> = {
  "^": String.raw`(?:^[^\x00-\x7f]{0,3}|\r)`,
  "$": String.raw`(?:\r|$)`,
  "\\b": String.raw`\b`,
  "\\B": "",
};

interface Piece {
  source: string;
  min: number;
  max: number;
}

/**
 * Returns a byte pattern that matches at least every file in which `regex` matches a line, or undefined if no such
 * pattern could rule a file out.
 */
export function prefilterFor(regex: RegExp): string | undefined {
  const tokens = regex.source.match(new RegExp(regex.unicode ? UNICODE_TOKEN : TOKEN, "gsu")) ?? [];
  if (tokens.some((token) => UNSUPPORTED.test(token))) return undefined;
  const branches = readBranches(tokens.values(), regex).map((pieces) => render(trimmed(pieces)));
  return branches.includes("") ? undefined : branches.join("|");
}

/** Reads up to the end of the current group. */
function readBranches(tokens: Iterator<string, undefined>, regex: RegExp): Piece[][] {
  let pieces: Piece[] = [];
  const branches = [pieces];
  for (let token = tokens.next().value; token !== undefined && token !== ")"; token = tokens.next().value) {
    const quantifier = QUANTIFIER.exec(token);
    const last = pieces.at(-1);
    if (quantifier && last) repeat(last, quantifier);
    else if (token === "|") branches.push(pieces = []);
    else if (token.startsWith("(")) {
      const inner = readBranches(tokens, regex).map(render).join("|");
      const isLookaround = /[=!]$/.test(token);
      pieces.push({ source: isLookaround || !inner ? "" : `(?:${inner})`, min: 1, max: 1 });
    } else pieces.push(atom(token, regex));
  }
  return branches;
}

function repeat(piece: Piece, [, sign, least, comma, most]: RegExpExecArray): void {
  const min = sign ? Number(sign === "+") : Number(least);
  const max = sign ? (sign === "?" ? 1 : Infinity) : comma ? Number(most || Infinity) : min;
  piece.min *= min;
  piece.max = max && piece.max * max;
}

function atom(token: string, regex: RegExp): Piece {
  const assertion = ASSERTIONS[token];
  if (assertion !== undefined) return { source: assertion, min: 1, max: 1 };
  if (/^\\[k\d]/.test(token)) return { source: ".", min: 0, max: Infinity };
  // U+FFFD stands for bytes that are not UTF-8.
  const isLiteral = /^[^\0-\x7f\ufffd\p{Surrogate}]$/u.test(token) && !regex.ignoreCase;
  if (isLiteral) return { source: `(?:${token})`, min: 1, max: 1 };

  // JavaScript itself says which characters a class or an escape stands for.
  const single = new RegExp(token, regex.flags);
  const matches = (character: string): boolean => character !== "\n" && single.test(character);
  if (MAY_MATCH_NON_ASCII.test(token)) {
    const others = ASCII.filter((character) => !matches(character));
    return { source: `[^${others.map(escaped).join("")}]`, min: 1, max: MAX_BYTES_IN_A_CHARACTER };
  }
  const members = ASCII.filter(matches).map(escaped);
  return { source: members.length > 1 ? `[${members.join("")}]` : members[0] ?? "", min: 1, max: 1 };
}

/** Repeats at either end decide nothing, and cost PCRE time that grows with the square of a line's length. */
function trimmed(pieces: Piece[]): Piece[] {
  const isNeeded = ({ source, min }: Piece): boolean => source !== "" && min > 0;
  // Without a literal to look for, PCRE is three times as slow, and a longer pattern says enough without its anchor.
  if (pieces.length > 4 && pieces[0]?.source === ASSERTIONS["^"]) return trimmed(pieces.slice(1));
  const needed = pieces.slice(Math.max(0, pieces.findIndex(isNeeded)), pieces.findLastIndex(isNeeded) + 1);
  return needed.map((piece, at) => at === 0 || at === needed.length - 1 ? { ...piece, max: piece.min } : piece);
}

function render(pieces: Piece[]): string {
  return pieces.map(({ source, min, max }) =>
    !source || (min === 1 && max === 1) ? source : `${source}{${min},${max === Infinity ? "" : max}}`
  ).join("");
}

function escaped(character: string): string {
  return /\w/.test(character) ? character : `\\x${character.charCodeAt(0).toString(16).padStart(2, "0")}`;
}
