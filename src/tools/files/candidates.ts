import { tryOrUndefined } from "../../util/attempt.ts";
import { SearchPrograms } from "../../platform/search_programs.ts";
import { sleep } from "../../util/time.ts";
import { binaryKind, SNIFFED_BYTES } from "./inspect.ts";
import { withLf } from "./line_endings.ts";
import { prefilterFor } from "./prefilter.ts";
import { listFiles, type Walk } from "./walk.ts";

export const LARGEST_SEARCHED = 10_000_000;
/** So many files are read without waiting for the program. A small project, or a common word, needs no more. */
const READ_DIRECTLY = 100;
const SNIFFED_ABOVE = 64_000;
const BATCH = 100;

export interface Selection {
  /** Which of a batch of paths are to be searched. */
  select?(paths: string[]): string[];
  /** The ending that they all have, if they do. */
  ending?: string;
}

/** The visible files below a folder that may have a line that matches, in order and in batches. */
export async function* candidateFiles(
  folder: string,
  regex: RegExp,
  walk: Walk,
  { select = (paths): string[] => paths, ending }: Selection = {},
): AsyncGenerator<string[]> {
  const { resolver, hides, env, signal } = walk;
  async function* visible(paths: string[]): AsyncGenerator<string[]> {
    for (let at = 0; at < paths.length; at += BATCH) {
      yield paths.slice(at, at + BATCH).filter((path) => !hides(path));
      await sleep(0, signal);
    }
  }
  // The program runs while the files are listed, and is ended if the caller has seen enough before it is done.
  const unneeded = new AbortController();
  const programs = new SearchPrograms(resolver.workspace.root, env, AbortSignal.any([signal, unneeded.signal]));
  const pattern = prefilterFor(regex);
  const scan = pattern ? programs.filesWithout(folder, { pattern, ending }).catch(() => undefined) : undefined;
  try {
    let direct = READ_DIRECTLY;
    for await (const batch of listFiles(folder, walk, ending)) {
      const paths = select(batch);
      const first = paths.splice(0, direct);
      direct -= first.length;
      yield* visible(first);
      const ruledOut = paths.length ? await scan : undefined;
      signal.throwIfAborted();
      const rest = paths.filter((path) => !ruledOut?.has(path));
      // An empty batch lets the caller check its deadline.
      yield* rest.length ? visible(rest) : [[]];
    }
  } finally {
    unneeded.abort();
  }
}

/** With LF endings and no BOM, and not scrubbed. Undefined for links, binaries and what is too large or unreadable. */
export function plainText(path: string, largest: number, onTooLarge?: () => void): string | undefined {
  const info = tryOrUndefined(() => Deno.lstatSync(path));
  if (!info?.isFile) return undefined;
  // A large binary is known by its start.
  if (info.size > SNIFFED_ABOVE && binaryKind(tryOrUndefined(() => startOf(path)) ?? new Uint8Array())) {
    return undefined;
  }
  if (info.size > largest) return void onTooLarge?.();
  const bytes = tryOrUndefined(() => Deno.readFileSync(path));
  return bytes && !binaryKind(bytes) ? withLf(new TextDecoder().decode(bytes)) : undefined;
}

function startOf(path: string): Uint8Array {
  using file = Deno.openSync(path);
  const bytes = new Uint8Array(SNIFFED_BYTES);
  return bytes.subarray(0, file.readSync(bytes) ?? 0);
}
