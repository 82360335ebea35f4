// Functions, since making a pattern with Unicode classes takes a millisecond, and most launches need none.
const anyName = (): RegExp => /[\p{L}\p{N}][\p{L}\p{N}\p{M}_]*/gu;
const anyPart = (): RegExp =>
  /\p{Lu}+s(?!\p{Ll})|\p{Lu}+(?!\p{Ll})|\p{Lu}?[\p{Ll}\p{M}]+|\p{N}+|[\p{Lo}\p{Lm}\p{M}]+/gu;
const isAscii = (text: string): boolean => !/[^\0-\x7f]/.test(text);
const ASCII_PART = /[A-Z]+s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+/g;
/** These scripts put no space between words, so each two letters stand for one. */
const unspaced = (): RegExp => /^[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/u;

const EMPTY_WORDS = new Set(
  ("a about after again all also am an and any are as at be because been before being both but by can cannot could did " +
    "do does doesn doing don done each else even ever every explain for from get gets got had happen happens has have " +
    "how i if in instead into is isn it its just let like ll make makes many may me might more much must my need no " +
    "not now of off on one only or other our out over please re s same see seems should show so some someone something " +
    "still such t tell than that the their them then there these they this those through to too up us ve very want " +
    "was way we were what when where whether which while who why will with without would you your " +
    "code codebase logic place part find fix work works").split(" "),
);

/** `parseHTTPHeader_2` has parse, http, header and 2. */
export function partsOf(name: string): string[] {
  if (/^[a-z]+$/.test(name)) return [name];
  if (isAscii(name)) return (name.match(ASCII_PART) ?? []).map((part) => part.toLowerCase());
  return (name.match(anyPart()) ?? []).flatMap((part) => unspaced().test(part) ? pairsIn(part) : part.toLowerCase());
}

/** The text's words in lower case, with names taken apart. */
export function wordsIn(text: string): string[] {
  return (text.match(isAscii(text) ? /[a-z\d]\w*/gi : anyName()) ?? []).flatMap(partsOf);
}

/** The text with its names taken apart, and all else as it is. */
export function spelledOut(text: string): string {
  return text.replace(/\w+/g, (name) => partsOf(name).join(" "));
}

export function isStopWord(word: string): boolean {
  return EMPTY_WORDS.has(word);
}

/** The words that say what a question is about, each once. */
export function keywordsIn(question: string): string[] {
  return [...new Set(wordsIn(question))].filter((word) => !EMPTY_WORDS.has(word));
}

/** Whether there is anything to look for. "Hi" and "ok, do it" have nothing. */
export function hasKeyword(prompt: string): boolean {
  return /[^\0-\x7f]|\w[._]\w/.test(prompt) ||
    (prompt.match(/[a-z\d]{3,}/gi) ?? []).some((word) => !isStopWord(word.toLowerCase()));
}

/** The names that are plainly code, by their spelling or their quotes. */
export function spelledIdentifiersIn(question: string): string[] {
  return question.match(
    /\b(?:\w*(?:[a-z\d][A-Z]|[A-Z]{2}[a-z]{2}|[^\W_]_+[^\W_])\w*|\w+(?=\()|(?<=`[\w.$]{0,200})\w+(?=[\w.$()]{0,200}`))/g,
  ) ?? [];
}

/** Near enough to tell that two forms are one word. The full-text search has its own stemmer. */
export function stemOf(word: string): string {
  return word.replace(/(?<=\p{L}{3})(?:ing|ed|es|e|s|ion|er)$/u, "").slice(0, 6);
}

function pairsIn(run: string): string[] {
  const letters = [...run];
  return letters.length < 2 ? letters : letters.slice(1).map((letter, index) => letters[index] + letter);
}

/** Without case and accents. */
export function fold(text: string): string {
  return (isAscii(text) ? text : text.normalize("NFD").replace(/\p{M}/gu, "")).toLowerCase();
}
