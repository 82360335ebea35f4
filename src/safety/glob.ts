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

/** Escapes a path so that, as a rule's pattern, it matches only itself. */
export function literalPath(path: string): string {
  return escapeGlob(path).replace(/[{}]/g, "\\$&");
}

const MAX_RESULTS = 512;
const MAX_BRACES = 64;
const MAX_NUMBERS = 10;

/** Expands `{a,b}` and `{1..3}`. A backslash escapes. Returns undefined if the result would be too large. */
export function expandBraces(text: string): string[] | undefined {
  if (!text.includes("{")) return [text];
  if (text.replace(/\\.|[^{]/gs, "").length > MAX_BRACES) return undefined;
  const results: string[] = [];
  const pending = [text];
  for (let next = pending.pop(); next !== undefined; next = pending.pop()) {
    const variants = expandOneGroup(next);
    if (variants) pending.push(...variants.reverse());
    else results.push(next);
    if (results.length + pending.length > MAX_RESULTS) return undefined;
  }
  return results;
}

function expandOneGroup(text: string): string[] | undefined {
  const open: number[][] = [];
  let outermost: { start: number; end: number; choices: string[] } | undefined;
  for (const { 0: token, index } of text.matchAll(/\\.|[{,}]/gs)) {
    if (token === "{") open.push([index]);
    if (token === ",") open.at(-1)?.push(index);
    if (token !== "}") continue;
    const marks = open.pop() ?? [];
    const [start] = marks;
    if (start === undefined || (outermost && outermost.start < start)) continue;
    const parts = marks.map((mark, i) => text.slice(mark + 1, marks[i + 1] ?? index));
    const choices = parts.length > 1 ? parts : rangeOf(parts.join(""));
    if (choices) outermost = { start, end: index + 1, choices };
  }
  const { start, end, choices } = outermost ?? {};
  return choices?.map((choice) => text.slice(0, start) + choice + text.slice(end));
}

function rangeOf(text: string): string[] | undefined {
  const [, first, last] = /^(-?\d+|[a-z])\.\.(-?\d+|[a-z])(?:\.\.-?\d+)?$/i.exec(text) ?? [];
  if (first === undefined || last === undefined) return undefined;
  if (/[a-z]/i.test(first + last)) {
    return between(first.charCodeAt(0), last.charCodeAt(0)).map((code) => String.fromCharCode(code));
  }
  // No protected path is named by a number, so the two ends can represent a long range.
  const short = Math.abs(Number(last) - Number(first)) < MAX_NUMBERS;
  return short ? between(Number(first), Number(last)).map(String) : [first, last];
}

function between(first: number, last: number): number[] {
  return Array.from({ length: Math.abs(last - first) + 1 }, (_, i) => first + i * Math.sign(last - first));
}
