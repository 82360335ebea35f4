import { firstMask, maskFor, PRIVATE_KEY, type Span } from "./masks.ts";

const SIGN = "PRIVATE KEY";
const MARKER = /-----(BEGIN|END) [A-Z\d ]{0,30}PRIVATE KEY(?: BLOCK)?-----/g;
const MASK = maskFor(PRIVATE_KEY);
const BEGINNING = `-----BEGIN ${SIGN}-----\n`;

/** Every line of a key but its last is at least this long. */
const FULL_LINE = 40;
const BASE64 = /[A-Za-z\d+/=]/;
/** How a line of a key ends inside a program's string. */
const STRING_END = /(?:\\r)?(?:\\n)?(?:["'`][ ,;+)\\]*|\\)?\s*$/;
/** A key on the line of its marker, with `\n` or spaces for its line breaks. */
const INLINE_BODY = /(?<!\\)[A-Za-z\d+/]{40}(?:[A-Za-z\d+/= ]|\\{1,2}[nr/]){0,20000}/g;
/** Headers and empty lines, also behind the prefix of a listing. */
const PREAMBLE = /(?:Proc-Type|DEK-Info|Version|Comment): |^[^A-Za-z]*$|[:-]\s?$/;

type Place = "outside" | "begun" | "body";

/** The bodies of PEM, OpenSSH and PGP private keys, line by line. The markers stay. */
export function findPrivateKeys(text: string): Span[] {
  return scan(text).spans;
}

/** If the text's whole lines end inside a key: lines to put before what follows, so that it is seen to be one. */
export function openKey(text: string): string {
  return { outside: "", begun: BEGINNING, body: `${BEGINNING}${MASK}\n` }[scan(text).place];
}

function scan(text: string): { spans: Span[]; place: Place } {
  const spans: Span[] = [];
  let place: Place = "outside";
  if (!text.includes(SIGN)) return { spans, place };
  /** The lines just passed that look like a key's, in case its end comes without its beginning, as from `tail`. */
  let unclaimed: Span[] = [];
  let offset = 0;
  for (const line of text.replace(/\n$/, "").split("\n")) {
    const markers = line.includes(SIGN) ? [...line.matchAll(MARKER)] : [];
    const run = lastRun(line, offset);
    const length = run.end - run.start;
    if (markers.length) {
      if (markers[0]?.[1] === "END") unclaimed.forEach((span) => spans.push(span));
      inlineBodies(line, markers, offset).forEach((span) => spans.push(span));
      place = markers.at(-1)?.[1] === "BEGIN" ? "begun" : "outside";
      unclaimed = [];
    } else if (place === "outside") {
      const follows = (unclaimed.at(-1)?.end ?? 0) - (unclaimed.at(-1)?.start ?? 0) >= FULL_LINE;
      if (!follows) unclaimed = [];
      if (length >= FULL_LINE || (follows && isLastLine(length))) unclaimed.push(run);
      else unclaimed = [];
    } else if (firstMask(line)) place = "body";
    else if (length >= FULL_LINE || (place === "body" && isLastLine(length))) {
      spans.push(run);
      place = "body";
    } else if (!PREAMBLE.test(line)) place = "outside";
    offset += line.length + 1;
  }
  return { spans, place };
}

/** Base64 comes in fours. A longer piece counts anyway, since the key may have been cut off. */
function isLastLine(length: number): boolean {
  return length >= 16 || (length > 0 && length % 4 === 0);
}

/** The base64 that ends a line, whatever line number, path or indentation stands before it. */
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
