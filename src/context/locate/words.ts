import { fold, isStopWord, partsOf, wordsIn } from "../terms.ts";

/** Several times faster than a pattern with Unicode classes. What it lets through is sorted out once for each name. */
const NAME = /[\w\u00c0-\u1fff\u2c00-\u2fff\u3040-\ud7ff]+/g;
const LONGEST_NAME = 200;
const OPENS_STRING = /^(?!\s*(?:#|\/\/|\*))(?:\s*|.*(?:[=(,:[+%]|return) *)[rbfu]{0,2}$/i;

export function namesIn(text: string): string[] {
  return text.match(NAME) ?? [];
}

/** Near enough to tell that `validates`, `validator` and `validation` are one word. */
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

/** A name in one piece, however its parts were joined: `parseHeader` and `parse_header` have the same. */
export function wholeTerm(name: string): string {
  return stem(fold(wordsIn(name).join("")));
}

/** What a name is found by: its words, and the whole of it. */
export function termsOf(name: string): string[] {
  if (name.length > LONGEST_NAME) return /^\w/.test(name) ? [] : termsOf(name.slice(0, LONGEST_NAME));
  const isAscii = /^\w+$/.test(name);
  const parts = isAscii ? partsOf(name) : wordsIn(name).map(fold);
  const words = parts.filter((part) => part.length > 1 && !isStopWord(part));
  return (isAscii && parts.length > 1 ? [parts.join(""), ...words] : words).map(stem);
}

export function termsIn(text: string): string[] {
  return namesIn(text).flatMap(termsOf);
}

/** For each line, whether it is a comment or part of a Python docstring. */
export function commentLines(lines: readonly string[]): boolean[] {
  let open: string | undefined;
  return lines.map((line) => {
    const wasOpen = open !== undefined;
    for (const { 0: quotes, index } of line.matchAll(/"""|'''/g)) {
      if (open === quotes) open = undefined;
      // Three quotes within a comment or another string open nothing.
      else if (!open && OPENS_STRING.test(line.slice(Math.max(0, index - 200), index))) open = quotes;
    }
    return wasOpen || /^\s*(?:\/\/|\/?\*(?:[\s*/]|$)|\/\*|--\s|#(?![a-z[!])|r?(?:"""|'''))/.test(line);
  });
}
