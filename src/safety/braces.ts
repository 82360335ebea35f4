const MAX_RESULTS = 512;
const MAX_BRACES = 64;
const MAX_NUMBERS = 10;

/** Expands `{a,b}` and `{1..3}`. A backslash escapes. Returns nothing where the result would be too large. */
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
  // No number names a protected place, so the two ends can stand for a long range.
  const short = Math.abs(Number(last) - Number(first)) < MAX_NUMBERS;
  return short ? between(Number(first), Number(last)).map(String) : [first, last];
}

function between(first: number, last: number): number[] {
  return Array.from({ length: Math.abs(last - first) + 1 }, (_, i) => first + i * Math.sign(last - first));
}
