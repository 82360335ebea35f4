export interface Mention {
  /** The offset of the `@` in the prompt. */
  at: number;
  /** The possible meanings, longest first. A name may contain spaces, and punctuation may follow it. */
  interpretations: Interpretation[];
  /** The interpretation to use if none of them names a file. */
  likeliest: Interpretation;
}

export interface Interpretation {
  path: string;
  lines?: [number, number];
  /** The length of the typed text after the `@`. */
  length: number;
}

const MAX_WORDS = 6;
/** This is far more mentions than are ever attached. */
const MAX_READ = 1000;
const FENCED = /^[ \t>]*(`{3,}|~{3,})[^`\n]*$[^]*?(?:^[ \t>]*\1[`~]*[ \t]*$|$(?![^]))/gm;
const INDENTED = /(?<=\n\r?\n)(?:(?: {4}|\t)(?![ \t]*(?:[-*+]|\d+\.) ).*\r?\n?)+/g;
const SPAN = /(?<!`)(`+)(?!`)(?:[^\n]|\n(?!\r?\n)){1,2000}?(?<!`)\1(?!`)/g;
/** Matches an `@` that is not part of an email address, a URL or a version. */
const OPENING = /(?<![[\p{L}\p{N}_.+%=\/\\@\-]--[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]])@(?![\s@])/gv;
const CLOSING = /(?:['’]s)?[\p{Pe}\p{Pf}.,;:!?'"*>。、，：；！？]*$/u;
const NAME = String.raw`[\p{L}_$][\p{L}\p{N}_$]*`;
const DEFINITION = new RegExp(
  String.raw`^(?:(.+?\.[a-z\d]+|.+/[^:#]+)(?:::?|#))?(${NAME}(?:(?:\.|::|#)${NAME})*)(\()?$`,
  "u",
);

/** Returns the `@path` mentions of a prompt, ignoring those in code blocks and spans. */
export function mentionsIn(prompt: string): Mention[] {
  const blank = (code: string): string => code.replace(/[^\n]/g, " ");
  const prose = prompt.replace(FENCED, blank).replace(INDENTED, blank).replace(SPAN, blank);
  return [...prose.matchAll(OPENING).take(MAX_READ)].flatMap(({ index: at }) => {
    const [line = ""] = prose.slice(at + 1, at + 500).split(/\r?\n/, 1);
    const [whole, quoted, range = ""] = /^["“'](.+?)["”']((?::|#L)[\dL-]+)?/.exec(line) ?? [];
    if (whole && quoted) {
      const reading = { ...read(quoted + range), length: whole.length };
      return { at, interpretations: [reading], likeliest: reading };
    }
    const words = [...line.matchAll(/(?:\\ |\S)+/g)].slice(0, MAX_WORDS);
    const [first = ""] = words[0] ?? [];
    // Another mention may follow with no space between, and so may Chinese or Japanese.
    const [bare = first] = /^[^,;]+(?=[,;]@)|^.+?\.[a-zA-Z\d]+(?=[^\0-\u2000])/.exec(first) ?? [];
    const typed = [...words.map(({ 0: word, index }) => line.slice(0, index + word.length)).reverse(), bare];
    const interpretations = typed.flatMap((text) => [text, text.replace(CLOSING, "")]).filter(Boolean).map(read);
    return { at, interpretations, likeliest: read(bare.replace(CLOSING, "")) };
  });
}

/** Parses `Cart.total`, `total(` or `cart.py:Cart.total`. A closing bracket was already stripped as punctuation. */
export function readDefinitionMention(typed: string): { path?: string; name: string } | undefined {
  const [, path, name, bracket] = DEFINITION.exec(typed) ?? [];
  return name ? { path, name: bracket ? `${name}()` : name } : undefined;
}

function read(typed: string): Interpretation {
  // Compilers print a column after the line.
  const [, name = typed, first, range, end] = /^(.+?)(?::|#L)([1-9]\d*)(?::\d+|(-)L?(\d*))?$/.exec(typed) ?? [];
  const last = range ? Number(end) || Infinity : 0;
  const lines: Interpretation["lines"] = first ? [Number(first), Math.max(Number(first), last)] : undefined;
  return { path: name.replaceAll("\\ ", " "), lines, length: typed.length };
}
