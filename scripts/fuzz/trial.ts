import { createContext, runInContext } from "node:vm";
import * as fc from "fast-check";
import { KolkError } from "../../src/protocol/errors.ts";
import type { Parser } from "./parsers.ts";
import { COMMON } from "./pieces.ts";

/** Longer than any reply of a model. Work that grows with the square of this takes many seconds. */
export const LONG = 100_000;

const CONTEXT = createContext();

/** A text of `LONG` characters: its start, what it repeats, and its end. */
export type Pumped = [start: string, repeated: string, end: string];

export function textsFor({ pieces }: Parser, mostPieces: number): fc.Arbitrary<string> {
  const unit = fc.oneof(fc.constantFrom(...pieces), fc.constantFrom(...COMMON));
  return fc.noBias(fc.string({ unit, maxLength: mostPieces, size: "max" }));
}

export function pump([start, repeated, end]: Pumped, length = LONG): string {
  return start + repeated.repeat(length / (repeated.length || 1)) + end;
}

/** A refusal in kolk's own words is an answer. Any other error is thrown, as is one for work past the limit. */
export async function read(parser: Parser, texts: [string, string, string], limitMs: number): Promise<void> {
  const start = performance.now();
  try {
    // Only this can break into a loop or a regular expression. What comes after an await is timed instead.
    await Promise.all(
      [runInContext("read()", Object.assign(CONTEXT, { read: () => parser.read(...texts) }), { timeout: limitMs })]
        .flat(),
    );
  } catch (error) {
    if (!(error instanceof KolkError)) throw error;
  }
  if (performance.now() - start > limitMs) throw new Error(`It took more than ${limitMs} ms.`);
}

export function mixtures(parser: Parser, limitMs: number) {
  const text = textsFor(parser, 30);
  return fc.asyncProperty(fc.tuple(text, text, text), (texts) => read(parser, texts, limitMs));
}

export function repetitions(parser: Parser, limitMs: number) {
  const [edge, other] = [textsFor(parser, 3), textsFor(parser, 8)];
  return fc.asyncProperty(
    fc.tuple(edge, edge.filter(Boolean), edge),
    other,
    other,
    (pumped, second, third) => read(parser, [pump(pumped), second, third], limitMs),
  );
}
