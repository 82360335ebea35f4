import { createHash } from "node:crypto";
import { parserFor } from "../../code/parser.ts";
import type { EmbeddingModel } from "../../providers/ollama/embeddings.ts";
import type { NewChunk } from "../../store/code_tables.ts";
import { hasShortWindow } from "../embedder.ts";
import { commentLines, unitsOf } from "../locate/units.ts";
import { termsIn, wordsIn } from "../tokenizer.ts";

/** Parsing is synchronous, so a larger file would block typing. */
const MAX_PARSED_LENGTH = 300_000;
const MAX_EMBEDDED = 6000;
const PASSAGE_LINES = 20;
const PASSAGE_WORDS = 200;
const KEYWORDS = new Set(
  ("const var let function return null undefined true false new typeof instanceof require import export async await " +
    "def self none elif func nil fn mut pub public private static void param api returns use strict prototype length " +
    "this if else for of").split(" "),
);

export function hashOf(content: string): string {
  return createHash("sha256").update(content).digest("hex").slice(0, 20);
}

/** The hash leaves out line numbers, so a chunk keeps its vector when it moves within its file. */
export function chunkHash(path: string, lines: readonly string[]): string {
  return hashOf([path, ...lines].join("\n"));
}

/** Returns one chunk for each unit that the locator ranks. */
export async function chunksOf(path: string, lines: readonly string[]): Promise<NewChunk[]> {
  const text = lines.join("\n");
  const outline = text.length > MAX_PARSED_LENGTH ? undefined : (await parserFor(path, text))?.outline(text);
  const isComment = commentLines(lines);
  const wordsOf = (some: readonly string[]): string => termsIn(some.join("\n")).join(" ");
  return unitsOf(lines, outline).map(({ lines: [first, last], definition, defines }) => {
    const own = lines.slice(first - 1, last);
    const kindOf = (_: string, at: number): string => isComment[first - 1 + at] ? "comments" : "code";
    const { code = [], comments = [] } = Object.groupBy(own, kindOf);
    const name = definition?.qualifiedName ?? "";
    const names = [name, ...defines.map((one) => one.name)];
    return {
      first,
      last,
      name,
      hash: chunkHash(path, own),
      words: [wordsOf([path]), wordsOf(names), wordsOf(code), wordsOf(comments)],
    };
  });
}

/**
 * Returns the texts to embed for a chunk. A small model would read only the start of the code and understands prose
 * better, so it gets short passages of plain words instead.
 */
export function passagesOf(
  { path, name }: { path: string; name: string },
  lines: readonly string[],
  model: Pick<EmbeddingModel, "window">,
): string[] {
  if (!hasShortWindow(model)) {
    return [[path, name, ...lines.map((line) => line.trim())].join("\n").slice(0, MAX_EMBEDDED)];
  }
  const place = [...new Set([...wordsIn(path.replace(/\.\w+$/, "")).slice(-4), ...wordsIn(name)])].join(" ");
  const count = Math.ceil(lines.length / PASSAGE_LINES);
  const size = Math.ceil(lines.length / count);
  return Array.from({ length: count }, (_, index) => {
    const words = wordsIn(lines.slice(index * size, (index + 1) * size).join("\n"))
      .filter((word) => word.length > 1 && word.length < 30 && !KEYWORDS.has(word));
    return `${place}: ${words.slice(0, PASSAGE_WORDS).join(" ")}`;
  });
}
