import { createHash } from "node:crypto";
import type { NewChunk } from "../../store/code_tables.ts";
import { definedNames } from "../../tools/merge/headings.ts";
import { keywordsIn, termsIn, wordsIn } from "../terms.ts";

export const CHUNK_LINES = 80;
export const OVERLAP_LINES = 20;

/** A model with a smaller window than this would see only the start of a chunk. */
const WHOLE_CHUNK_TOKENS = 2048;
const MOST_EMBEDDED = 6000;
const DIGEST_WORDS = 170;

const SYNTAX = new Set(
  ("const var function return null undefined true false new typeof instanceof require import export async await def " +
    "self none elif func nil fn mut pub public private static void param api returns use strict prototype length")
    .split(" "),
);

export function hashOf(content: string | Uint8Array): string {
  return createHash("sha256").update(content).digest("hex").slice(0, 20);
}

/** The first and last line of each chunk, counted from one. */
export function rangesOf(lineCount: number): [first: number, last: number][] {
  const step = CHUNK_LINES - OVERLAP_LINES;
  const count = lineCount ? Math.max(1, Math.ceil((lineCount - OVERLAP_LINES) / step)) : 0;
  return Array.from(
    { length: count },
    (_, index) => [index * step + 1, Math.min(index * step + CHUNK_LINES, lineCount)],
  );
}

export function chunksOf(path: string, lines: readonly string[]): NewChunk[] {
  const terms = lines.map(termsIn);
  return rangesOf(lines.length).flatMap(([first, last]): NewChunk[] => {
    const text = lines.slice(first - 1, last).join("\n");
    const body = terms.slice(first - 1, last).join(" ");
    const words: NewChunk["words"] = [termsIn(path), termsIn([...definedNames(text)].join(" ")), body];
    return body.trim() ? [{ first, last, hash: hashOf(`${path}\n${text}`), words }] : [];
  });
}

/** What a model with this window embeds of a chunk: its text, or where that does not fit, each of its words once. */
export function toEmbed(path: string, text: string, window: number): string {
  if (window >= WHOLE_CHUNK_TOKENS) return `${path}\n${text.replace(/^[ \t]+/gm, "")}`.slice(0, MOST_EMBEDDED);
  const words = keywordsIn(`${[...definedNames(text)].join(" ")} ${text}`)
    .filter((word) => word.length > 1 && !SYNTAX.has(word));
  return `${wordsIn(path).join(" ")}: ${words.slice(0, DIGEST_WORDS).join(" ")}`;
}
