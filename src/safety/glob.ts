// Globs are matched here, not by a library: a search needs the answer synchronously and at no cost to launch,
// and a model writes some of the patterns, so matching must never backtrack exponentially.
// In a glob, a backslash makes the next character literal.

const TOKEN = /\\.|\[[!^]?\]?(?:\[:\w+:\]|[^\]/[])*\]|./gsu;

export function escapeGlob(text: string): string {
  return text.replace(/[\\*?[]/g, "\\$&");
}

export function unescapeGlob(glob: string): string {
  return glob.replace(/\\(.)/gs, "$1");
}

export function hasWildcard(glob: string): boolean {
  return /[*?[]/.test(glob) && tokensOf(glob).some((token) => token === "*" || token === "?" || isClass(token));
}

/** Matches text against a pattern in which only `*` is special. */
export function matchesStars(pattern: string, text: string): boolean {
  return matchesSequence(pattern, text, "*", (wanted, found) => wanted === found);
}

/** Matches one file name against `*`, `?` and `[a-z]`. */
export function matchesName(glob: string, name: string): boolean {
  if (!/[\\*?[]/.test(glob)) return glob === name;
  return matchesSequence(tokensOf(glob), [...name], "*", matchesCharacter);
}

/** Matches the names of a path, where `**` stands for any number of them. */
export function matchesNames(globs: readonly string[], names: readonly string[]): boolean {
  return matchesSequence(globs, names, "**", matchesName);
}

export function namesOf(path: string): string[] {
  return path.split("/").filter((name) => name !== "");
}

function tokensOf(glob: string): string[] {
  return glob.match(TOKEN) ?? [];
}

function isClass(token: string): boolean {
  return token.length > 2 && token.startsWith("[");
}

function matchesCharacter(token: string, character: string): boolean {
  if (!isClass(token)) return token === "?" || unescapeGlob(token) === character;
  if (token.includes("[:")) return true;
  const negated = /^\[[!^]/.test(token);
  const ranges = [...token.slice(negated ? 2 : 1, -1).matchAll(/(.)(?:-(.))?/gsu)];
  return negated !== ranges.some(([, low = "", high = low]) => low <= character && character <= high);
}

/** Only the latest star is ever retried, which keeps the work within pattern times input. */
function matchesSequence(
  pattern: ArrayLike<string>,
  input: ArrayLike<string>,
  star: string,
  matchesOne: (wanted: string, found: string) => boolean,
): boolean {
  let position = 0;
  let retry: { position: number; index: number } | undefined;
  for (let index = 0; index < input.length;) {
    const wanted = pattern[position];
    if (wanted === star) {
      retry = { position: ++position, index };
    } else if (wanted !== undefined && matchesOne(wanted, input[index] ?? "")) {
      position++;
      index++;
    } else if (retry) {
      position = retry.position;
      index = ++retry.index;
    } else {
      return false;
    }
  }
  while (pattern[position] === star) position++;
  return position === pattern.length;
}

/** A path as a rule's pattern that matches it alone. */
export function literalPath(path: string): string {
  return escapeGlob(path).replace(/[{}]/g, "\\$&");
}
