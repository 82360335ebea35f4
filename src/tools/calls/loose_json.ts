// A JSON repair library would close a truncated string, which turns half a file into a call that runs. This parser
// tolerates only errors of form, reports where the value ends, and also reads Python's and Gemma's literals.

/** `cut` means that the text ends inside the value, and `malformed` that the text is not a value. */
export type LiteralResult = { value: unknown; end: number } | "cut" | "malformed";

const MAX_DEPTH = 40;
const CLOSERS: Record<string, string> = { "{": "}", "[": "]", "(": ")" };
const WORDS: Record<string, unknown> = { true: true, false: false, null: null, none: null };
const ESCAPES: Record<string, string> = {
  n: "\n",
  t: "\t",
  r: "\r",
  b: "\b",
  f: "\f",
  "\\": "\\",
  "/": "/",
  '"': '"',
  "'": "'",
  "`": "`",
};

const SPACE = /(?:\s|\/\/[^\n]*\n|\/\*[^*\n]{0,200}\*\/)*/y;
const RAW_QUOTE = /<\|"\|>|<escape>/y;
const QUOTE = /(r?)("""|'''|["'`])/y;
const KEY = /(?:"([^"\n]*)"|'([^'\n]*)'|<\|"\|>([^<]*)<\|"\|>|([A-Za-z_-][\w-]*))\s*[:=]/y;
const SCALAR = /-?\d+(?:\.\d+)?(?:e[+-]?\d+)?|(?:true|false|null|none)\b/iy;
/** A key on a line of its own, where the comma before it is missing. */
const NEXT_MEMBER = /[ \t]*\r?\n\s*"\w+"\s*:/y;
/** The end of the text, or of the markup around a call. */
const OUTSIDE = /\s*(?:$|<\/(?:tool|function)|<[|｜]|<tool_call\|>|```\s*$)/y;
/** Matches a final quote that, judging by what precedes it, opens a string inside the value. */
const OPENING_QUOTE = /(?<=[([{=,:+ ]["'`])\s*$/y;

/** Aborts parsing at text that is not part of a value. */
class LiteralError extends Error {}

export function matchAt(pattern: RegExp, text: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(text);
}

/** Reads the value at `at`. Arguments in round brackets come as an object, positional ones under their index. */
export function readLiteral(text: string, at: number): LiteralResult {
  const reader = new LiteralParser(text, at);
  try {
    return { value: reader.value("", 0), end: reader.at };
  } catch (error) {
    if (!(error instanceof LiteralError)) throw error;
    return /^\s*["']?[\w-]*["']?\s*$/.test(text.slice(reader.at)) ? "cut" : "malformed";
  }
}

/** Parses one JSON-like value by recursive descent. */
class LiteralParser {
  /** Whether a bare quote inside a string was taken for text. One guess is enough for one call. */
  #guessed = false;

  constructor(private readonly text: string, public at: number) {}

  value(closer: string, depth: number): unknown {
    this.#take(SPACE);
    const opener = this.text[this.at] ?? "";
    if (opener in CLOSERS && depth < MAX_DEPTH) return this.#members(opener, depth);
    const raw = this.#take(RAW_QUOTE);
    if (raw) return this.#until(raw[0]);
    const [, rawPrefix, quote] = this.#take(QUOTE) ?? [];
    if (quote) return rawPrefix ? this.#until(quote) : this.#string(quote, closer);
    const scalar = this.#take(SCALAR)?.[0].toLowerCase();
    if (scalar === undefined) throw new LiteralError();
    return scalar in WORDS ? WORDS[scalar] : Number(scalar);
  }

  #members(opener: string, depth: number): unknown {
    const closer = CLOSERS[opener] ?? "";
    const entries: [string, unknown][] = [];
    for (this.at++; this.#take(SPACE) && !this.#skip(closer);) {
      const key = opener === "[" ? undefined : this.#take(KEY)?.slice(1).find((part) => part !== undefined);
      if (key === undefined && opener === "{") throw new LiteralError();
      const value = this.value(closer, depth + 1);
      entries.push([key ?? String(entries.length), value]);
      // Only a brace is missing. A list or a number might have gone on, so those are not closed.
      if (opener === "{" && typeof value !== "number" && !this.#guessed && this.#sees(OUTSIDE)) break;
      const lacksComma = opener === "{" && this.#sees(NEXT_MEMBER);
      this.#take(SPACE);
      if (!lacksComma && !this.#skip(",") && this.text[this.at] !== closer) throw new LiteralError();
    }
    return opener === "[" ? entries.map(([, value]) => value) : Object.fromEntries(entries);
  }

  #string(quote: string, closer: string): string {
    const start = this.at;
    const follower = new RegExp(`\\s*(?:,|//|\\${closer || ","})`, "y");
    for (let inner = 0; this.at < this.text.length;) {
      const end = this.at;
      if (!this.#skip(quote)) {
        this.at += this.text[end] === "\\" ? 2 : 1;
      } else if (
        inner % 2 === 0 && !this.#sees(OPENING_QUOTE) &&
        (this.#sees(follower) || this.#sees(OUTSIDE) || (!inner && closer === "}" && this.#sees(NEXT_MEMBER)))
      ) {
        return unescape(this.text.slice(start, end));
      } else {
        // Quotes inside the text come in pairs, so the second of a pair cannot be the end.
        inner++;
        this.#guessed = true;
      }
    }
    throw new LiteralError();
  }

  #until(closer: string): string {
    const start = this.at;
    const end = this.text.indexOf(closer, start);
    this.at = end < 0 ? this.text.length : end + closer.length;
    if (end < 0) throw new LiteralError();
    return this.text.slice(start, end);
  }

  #sees(pattern: RegExp): boolean {
    return matchAt(pattern, this.text, this.at) !== null;
  }

  #take(pattern: RegExp): RegExpExecArray | null {
    const match = matchAt(pattern, this.text, this.at);
    this.at += match?.[0].length ?? 0;
    return match;
  }

  #skip(word: string): boolean {
    const found = this.text.startsWith(word, this.at);
    if (found) this.at += word.length;
    return found;
  }
}

/** An escape that JSON lacks, such as `\d`, is kept. It suggests a regular expression, so `\b` is then kept too. */
function unescape(body: string): string {
  const escape = /\\(u[0-9a-fA-F]{4}|[^])/g;
  const unescapedPattern = Array.from(body.matchAll(escape), ([, name = ""]) => name).some((name) =>
    name.length === 1 && !(name in ESCAPES)
  );
  return body.replace(escape, (whole, name: string) => {
    if (name.length > 1) return String.fromCharCode(parseInt(name.slice(1), 16));
    return unescapedPattern && "bf".includes(name) ? whole : ESCAPES[name] ?? whole;
  });
}
