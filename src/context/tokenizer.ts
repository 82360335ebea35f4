// Splits prose and identifiers into search terms, for the locator, the code index and memories alike.

// These are functions because a pattern with Unicode classes takes a millisecond to compile, and is seldom needed.
const anyName = (): RegExp => /[\p{L}\p{N}][\p{L}\p{N}\p{M}_]*/gu;
const anyPart = (): RegExp =>
  /\p{Lu}+s(?!\p{Ll})|\p{Lu}+(?!\p{Ll})|\p{Lu}?[\p{Ll}\p{M}]+|\p{N}+|[\p{Lo}\p{Lm}\p{M}]+/gu;
const isAscii = (text: string): boolean => !/[^\0-\x7f]/.test(text);
const ASCII_PART = /[A-Z]+s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+/g;
/** These scripts put no spaces between words, so they are split into bigrams. */
const unspaced = (): RegExp => /^[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/u;

/** This is several times faster than Unicode classes. `termsOf` filters out what it matches too generously. */
const NAME = /[\w\u00c0-\u1fff\u2c00-\u2fff\u3040-\ud7ff]+/g;
const MAX_NAME_LENGTH = 200;

/** The stop words that are never the subject of a request. The others can be, as in "fix find" or "rename get". */
export const FUNCTION_WORDS = "the and for not when with that this from does should".split(" ");
/** The code index stores terms, so a change to these words or to `stem` needs a new index schema version. */
const STOP_WORDS = new Set(
  FUNCTION_WORDS.concat(
    ("a about after again all also am an any are as at be because been before being both but by can cannot could did " +
      "do doesn doing don done each else even ever every explain get gets got had happen happens has have how i if in " +
      "instead into is isn it its just let like ll make makes many may me might more much must my need no now of off " +
      "on one only or other our out over please re s same see seems show so some someone something still such t tell " +
      "than their them then there these they those through to too up us ve very want was way we were what where " +
      "whether which while who why will without would you your code codebase logic place part find fix work works")
      .split(" "),
  ),
);

/** Splits `parseHTTPHeader_2` into parse, http, header and 2. */
export function splitIdentifier(name: string): string[] {
  if (/^[a-z]+$/.test(name)) return [name];
  if (isAscii(name)) return (name.match(ASCII_PART) ?? []).map((part) => part.toLowerCase());
  return (name.match(anyPart()) ?? []).flatMap((part) => unspaced().test(part) ? bigrams(part) : part.toLowerCase());
}

/** Returns the text's words in lowercase, with identifiers split. */
export function wordsIn(text: string): string[] {
  return (text.match(isAscii(text) ? /[a-z\d]\w*/gi : anyName()) ?? []).flatMap(splitIdentifier);
}

/** Splits the identifiers in a text, and leaves everything else unchanged. */
export function splitIdentifiers(text: string): string {
  return text.replace(/\w+/g, (name) => splitIdentifier(name).join(" "));
}

/** Returns the distinct words that are not stop words. */
export function keywordsIn(question: string): string[] {
  return [...new Set(wordsIn(question))].filter((word) => !STOP_WORDS.has(word));
}

/** Whether there is anything to search for. "Hi" and "ok, do it" have nothing. */
export function hasKeyword(prompt: string): boolean {
  return /[^\0-\x7f]|\w[._]\w/.test(prompt) ||
    (prompt.match(/[a-z\d]{3,}/gi) ?? []).some((word) => !STOP_WORDS.has(word.toLowerCase()));
}

/** Returns the names that are clearly code, judging by their spelling or backticks. */
export function codeIdentifiersIn(question: string): string[] {
  return question.match(
    /\b(?:\w*(?:[a-z\d][A-Z]|[A-Z]{2}[a-z]{2}|[^\W_]_+[^\W_])\w*|\w+(?=\()|(?<=`[\w.$]{0,200})\w+(?=[\w.$()]{0,200}`))/g,
  ) ?? [];
}

function bigrams(run: string): string[] {
  const letters = [...run];
  return letters.length < 2 ? letters : letters.slice(1).map((letter, index) => letters[index] + letter);
}

/** Removes case and accents. */
export function foldCase(text: string): string {
  return (isAscii(text) ? text : text.normalize("NFD").replace(/\p{M}/gu, "")).toLowerCase();
}

export function namesIn(text: string): string[] {
  return text.match(NAME) ?? [];
}

/** A rough English stemmer, which maps `validates`, `validator` and `validation` to one stem. */
export function stem(word: string): string {
  if (word.length < 3) return word;
  return word
    .replace(/(?<=..)ie[sd]$/, "y")
    .replace(/(?<=.[^su])s$/, "")
    .replace(
      /(?<=^.{4,})(?:at(?:ion|or|ing|ed|e)|ion|ment|er|or|ly|able)$|(?<=^(?=.*[aeiouy].*[ie]..?$).{3,})(?:ing|ed)$/,
      "",
    )
    .replace(/(?<=...)e$/, "")
    .replace(/(?<=..([^aeiou]))\1$/, "");
}

/** A stem cut to six letters. It also joins the forms that English suffix rules miss, at the cost of false matches. */
export function looseStem(word: string): string {
  return stem(word).slice(0, 6);
}

/** Returns one term for a whole identifier, so that `parseHeader` and `parse_header` match. */
export function wholeTerm(name: string): string {
  return stem(foldCase(wordsIn(name).join("")));
}

/** Returns the search terms of an identifier: the whole name and each of its words. */
export function termsOf(name: string): string[] {
  if (name.length > MAX_NAME_LENGTH) return /^\w/.test(name) ? [] : termsOf(name.slice(0, MAX_NAME_LENGTH));
  const isAscii = /^\w+$/.test(name);
  const parts = isAscii ? splitIdentifier(name) : wordsIn(name).map(foldCase);
  const words = parts.filter((part) => part.length > 1 && !STOP_WORDS.has(part));
  return (isAscii && parts.length > 1 ? [parts.join(""), ...words] : words).map(stem);
}

export function termsIn(text: string): string[] {
  return namesIn(text).flatMap(termsOf);
}
