import { createHash } from "node:crypto";
import type { EmbeddingModel } from "../../providers/ollama/embeddings.ts";
import type { NewChunk } from "../../store/code_tables.ts";
import { definedNames } from "../../tools/merge/headings.ts";
import { isSmall } from "../embedder.ts";
import { termsIn, wordsIn } from "../terms.ts";

const CHUNK_LINES = 80;
export const OVERLAP_LINES = 20;

const MOST_EMBEDDED = 6000;
const PASSAGE_WORDS = 200;
const SYNTAX = new Set(
  ("const var let function return null undefined true false new typeof instanceof require import export async await " +
    "def self none elif func nil fn mut pub public private static void param api returns use strict prototype length " +
    "this if else for of").split(" "),
);

function isRemark(line: string): boolean {
  return /^\s*(?:\/\/|\/?\*|--\s|#(?![a-z[!]))/.test(line);
}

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
  const rows = lines.map((line) => ({ terms: termsIn(line), isRemark: isRemark(line) }));
  return rangesOf(lines.length).flatMap(([first, last]): NewChunk[] => {
    const text = lines.slice(first - 1, last).join("\n");
    const { code = [], remarks = [] } = Object.groupBy(
      rows.slice(first - 1, last),
      (row) => row.isRemark ? "remarks" : "code",
    );
    const joined = (some: typeof rows): string => some.map(({ terms }) => terms).join(" ");
    const words: NewChunk["words"] = [
      termsIn(path),
      termsIn([...definedNames(text)].join(" ")),
      joined(code),
      joined(remarks),
    ];
    const chunk = {
      first,
      last,
      remarks: remarks.length / (last - first + 1),
      hash: hashOf(`${path}\n${text}`),
      words,
    };
    return /[\p{L}\p{N}]/u.test(text) ? [chunk] : [];
  });
}

/**
 * What is embedded of a chunk: its text. A small model would read only the start of that, and knows prose better than
 * code. So it gets the plain words of each quarter.
 */
export function passagesOf(path: string, lines: readonly string[], model: Pick<EmbeddingModel, "window">): string[] {
  if (!isSmall(model)) return [[path, ...lines.map((line) => line.trim())].join("\n").slice(0, MOST_EMBEDDED)];
  const place = wordsIn(path.replace(/\.\w+$/, "")).slice(-4).join(" ");
  return Array.from({ length: Math.ceil(lines.length / OVERLAP_LINES) }, (_, index) => {
    const words = wordsIn(lines.slice(index * OVERLAP_LINES, (index + 1) * OVERLAP_LINES).join("\n"))
      .filter((word) => word.length > 1 && word.length < 30 && !SYNTAX.has(word));
    return `${place}: ${words.slice(0, PASSAGE_WORDS).join(" ")}`;
  });
}
