import { sleep } from "../../util/time.ts";
import { addTo, type Bm25Weights, type CorpusStats, type Counts, type TermMatcher } from "./bm25.ts";
import type { Clues } from "./clues.ts";

/** What a scan without a parser finds in a file. */
export interface ScannedFile {
  path: string;
  /** The terms and phrases of each block that has any. */
  blocks: Counts[];
  /** The file's length in blocks. */
  length: number;
  /** The request's names that it seems to define. */
  defines: string[];
}

export interface ScanLimits {
  bytes: number;
  ms: number;
  signal: AbortSignal;
}

/** A block is about the size of a function. */
const BLOCK = 1500;
/** The scan yields to the event loop this often, so that typing stays responsive. */
const SLICE_MS = 15;
/** This only guesses at definitions, in order to choose the files to parse. */
const DEFINITION =
  /\b(?:def|class|function|func|fn|struct|interface|enum|trait) (?:\([^()\n]{0,80}\) )?([^\s(:<{]+)|^(?:(?:export|const|let|var|type) ){0,2}([^\s=]{1,100}) ?=/gm;
/** The length of a typical file, in blocks. */
const USUAL_FILE = 6;

/** Counts the request's terms in as many of the files as the limits allow, in their order. */
export async function scan(
  paths: readonly string[],
  read: (path: string) => string | undefined,
  { names }: Clues,
  matcher: TermMatcher,
  { bytes, ms, signal }: ScanLimits,
): Promise<{ files: ScannedFile[]; stats: CorpusStats }> {
  const files: ScannedFile[] = [];
  const stats: CorpusStats = { total: 0, frequencies: new Map() };
  const until = performance.now() + ms;
  let pause = performance.now() + SLICE_MS;
  for (const path of paths) {
    if (performance.now() > pause) {
      await sleep(0, signal);
      pause = performance.now() + SLICE_MS;
    }
    if (bytes <= 0 || performance.now() > until) break;
    const text = read(path);
    if (!text) continue;
    bytes -= text.length;
    const all = blocksOf(text).map((block) => {
      const { terms, phrases } = matcher.match(block);
      return addTo(addTo(new Map(), terms), phrases);
    });
    const blocks = all.filter(({ size }) => size);
    stats.total += all.length;
    for (const block of blocks) addTo(stats.frequencies, block.keys());
    const defines = blocks.length ? [...new Set(guessDefinedNames(text))].filter((name) => names.has(name)) : [];
    files.push({ path, blocks, length: text.length / BLOCK, defines });
  }
  return { files, stats };
}

export function guessDefinedNames(text: string): string[] {
  return [...text.matchAll(DEFINITION)].map(([, name, variable]) => name ?? variable ?? "");
}

export function blocksOf(text: string): string[] {
  const blocks: string[] = [];
  for (let from = 0; from < text.length;) {
    const end = text.indexOf("\n", from + BLOCK) + 1 || text.length;
    blocks.push(text.slice(from, end));
    from = end;
  }
  return blocks;
}

/** Scores a file by its best block plus all of its words together. */
export function scoreOf({ blocks, length }: ScannedFile, weights: Bm25Weights): number {
  const all: Counts = new Map();
  let best = 0;
  for (const block of blocks) {
    best = Math.max(best, weights.score(block));
    for (const [term, count] of block) all.set(term, (all.get(term) ?? 0) + count);
  }
  return best + weights.score(all, length / USUAL_FILE);
}
