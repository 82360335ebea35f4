import { firstMask, maskFor, PRIVATE_KEY, type Span } from "./masks.ts";

const KEYWORD = "PRIVATE KEY";
const MARKER = /-----(BEGIN|END) [A-Z\d ]{0,30}PRIVATE KEY(?: BLOCK)?-----/g;
const MASK = maskFor(PRIVATE_KEY);
const BEGINNING = `-----BEGIN ${KEYWORD}-----\n`;

/** Every line of a key but its last is at least this long. */
const FULL_LINE = 40;
const BASE64 = /[A-Za-z\d+/=]/;
/** How a line of a key ends inside a program's string. */
const STRING_END = /(?:\\r)?(?:\\n)?(?:["'`][ ,;+)\\]*|\\)?\s*$/;
/** A key on the line of its marker, with `\n` or spaces for its line breaks. */
const INLINE_BODY = /(?<!\\)[A-Za-z\d+/]{40}(?:[A-Za-z\d+/= ]|\\{1,2}[nr/]){0,20000}/g;
/** Matches headers and empty lines, even after the prefix of a listing. */
const PREAMBLE = /(?:Proc-Type|DEK-Info|Version|Comment): |^[^A-Za-z]*$|[:-]\s?$/;

type ScanState = "outside" | "begun" | "body";

/** Finds the body lines of PEM, OpenSSH and PGP private keys. The markers are not masked. */
export function findPrivateKeys(text: string): Span[] {
  return scan(text).spans;
}

/** If the text ends inside a key, returns lines to prepend so that the next chunk is masked too. */
export function openKey(text: string): string {
  return { outside: "", begun: BEGINNING, body: `${BEGINNING}${MASK}\n` }[scan(text).state];
}

function scan(text: string): { spans: Span[]; state: ScanState } {
  const spans: Span[] = [];
  let state: ScanState = "outside";
  if (!text.includes(KEYWORD)) return { spans, state };
  /** The latest lines that look like a key, in case its END marker comes without a BEGIN, as from `tail`. */
  let unclaimed: Span[] = [];
  let offset = 0;
  for (const line of text.replace(/\n$/, "").split("\n")) {
    const markers = line.includes(KEYWORD) ? [...line.matchAll(MARKER)] : [];
    const run = lastRun(line, offset);
    const length = run.end - run.start;
    if (markers.length) {
      if (markers[0]?.[1] === "END") unclaimed.forEach((span) => spans.push(span));
      inlineBodies(line, markers, offset).forEach((span) => spans.push(span));
      state = markers.at(-1)?.[1] === "BEGIN" ? "begun" : "outside";
      unclaimed = [];
    } else if (state === "outside") {
      const follows = (unclaimed.at(-1)?.end ?? 0) - (unclaimed.at(-1)?.start ?? 0) >= FULL_LINE;
      if (!follows) unclaimed = [];
      if (length >= FULL_LINE || (follows && isLastLine(length))) unclaimed.push(run);
      else unclaimed = [];
    } else if (firstMask(line)) state = "body";
    else if (length >= FULL_LINE || (state === "body" && isLastLine(length))) {
      spans.push(run);
      state = "body";
    } else if (!PREAMBLE.test(line)) state = "outside";
    offset += line.length + 1;
  }
  return { spans, state };
}

/** Base64 comes in fours. A longer piece counts anyway, because the key may have been cut off. */
function isLastLine(length: number): boolean {
  return length >= 16 || (length > 0 && length % 4 === 0);
}

/** Returns the base64 at the end of a line, after any line number, path or indentation. */
function lastRun(line: string, offset: number): Span {
  const tail = line.slice(-16);
  const end = line.length - tail.length + tail.search(STRING_END);
  let start = end;
  while (start > 0 && BASE64.test(line.charAt(start - 1))) start--;
  const signOfDiff = start === 0 && line.startsWith("+") && end % 4 !== 0;
  return { start: offset + start + Number(signOfDiff), end: offset + end, label: PRIVATE_KEY };
}

function inlineBodies(line: string, markers: readonly RegExpExecArray[], offset: number): Span[] {
  return markers.flatMap((marker, index) => {
    const previous = markers[index - 1];
    if (marker[1] === "END" && previous) return [];
    const [from, to] = marker[1] === "END"
      ? [0, marker.index]
      : [marker.index + marker[0].length, markers[index + 1]?.index];
    return [...line.slice(from, to).matchAll(INLINE_BODY)].map(({ 0: body, index: at }) => {
      const start = offset + from + at;
      return { start, end: start + body.trimEnd().replace(/(?:\\{1,2}[nr]){1,2}$/, "").length, label: PRIVATE_KEY };
    });
  });
}
