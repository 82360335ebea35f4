import { kindOfName } from "./heuristics.ts";

/** A range within one line. `label` is the name shown in its mask. */
export interface Span {
  start: number;
  end: number;
  label: string;
}

export const SECRET = "secret";
export const PRIVATE_KEY = "private key";

const MASK = /\[(secret|private key|[A-Z_][A-Z\d_]{0,99}) hidden\]/g;

export function maskFor(label: string): string {
  return `[${label} hidden]`;
}

export function masksIn(text: string): Span[] {
  if (!text.includes(" hidden]")) return [];
  return [...text.matchAll(MASK)]
    .map(({ 0: mask, 1: label = "", index }) => ({ start: index, end: index + mask.length, label }))
    .filter(({ label }) => kindOfName(label) !== undefined);
}

export function firstMask(text: string): string | undefined {
  const [span] = masksIn(text);
  return span && maskFor(span.label);
}

/** Spans that overlap get one mask, with the label of the first and longest. A mask is never masked in part. */
export function applyMasks(text: string, found: readonly Span[]): string {
  if (!found.length) return text;
  const spans = [...masksIn(text), ...found].sort((a, b) => a.start - b.start || b.end - a.end);
  let masked = "";
  let copied = 0;
  for (const { start, end, label } of spans) {
    if (start >= copied) masked += text.slice(copied, start) + maskFor(label);
    copied = Math.max(copied, end);
  }
  return masked + text.slice(copied);
}
