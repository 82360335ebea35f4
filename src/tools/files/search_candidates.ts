import { SearchPrograms } from "../../platform/search_programs.ts";
import { tryOrUndefined } from "../../util/attempt.ts";
import { sleep } from "../../util/time.ts";
import { encodingOf } from "./encodings.ts";
import { binaryKind, SNIFFED_BYTES } from "./file_info.ts";
import { withLf } from "./line_endings.ts";
import { prefilterFor } from "./regex_prefilter.ts";
import { listFiles, type WalkOptions } from "./walk.ts";

export const MAX_SEARCHED_BYTES = 10_000_000;
/** This many files are read without waiting for the prefilter, which is enough for a small project or a common word. */
const READ_DIRECTLY = 100;
const SNIFFED_ABOVE = 64_000;
const BATCH = 100;
/** The prefilter matches bytes as UTF-8, so it must not rule out a file that is UTF-16. */
const UTF16_MARKS = String.raw`\xff\xfe|\xfe\xff`;

export interface Selection {
  select?(paths: string[]): string[];
  /** A suffix that all selected paths share. */
  ending?: string;
}

/** Yields, in ordered batches, the visible files below a folder that may contain a matching line. */
export async function* candidateFiles(
  folder: string,
  regex: RegExp,
  walk: WalkOptions,
  { select = (paths): string[] => paths, ending }: Selection = {},
): AsyncGenerator<string[]> {
  const { resolver, hides, env, signal } = walk;
  async function* visible(paths: string[]): AsyncGenerator<string[]> {
    for (let at = 0; at < paths.length; at += BATCH) {
      yield paths.slice(at, at + BATCH).filter((path) => !hides(path));
      await sleep(0, signal);
    }
  }
  // The prefilter runs while the files are listed, and is stopped if the caller finishes first.
  const unneeded = new AbortController();
  const programs = new SearchPrograms(resolver.workspace.root, env, AbortSignal.any([signal, unneeded.signal]));
  const pattern = prefilterFor(regex);
  const scan = pattern
    ? programs.filesWithout(folder, { pattern: `${pattern}|${UTF16_MARKS}`, ending }).catch(() => undefined)
    : undefined;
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

/** Returns unscrubbed text with LF endings and no BOM. Skips symlinks and binary, large or unreadable files. */
export function plainText(path: string, largest: number, onTooLarge?: () => void): string | undefined {
  const info = tryOrUndefined(() => Deno.lstatSync(path));
  if (!info?.isFile) return undefined;
  // A large binary is known by its start.
  if (info.size > SNIFFED_ABOVE && isBinary(tryOrUndefined(() => startOf(path)) ?? new Uint8Array())) return undefined;
  if (info.size > largest) return void onTooLarge?.();
  const bytes = tryOrUndefined(() => Deno.readFileSync(path));
  return bytes && !isBinary(bytes) ? withLf(new TextDecoder(encodingOf(bytes)).decode(bytes)) : undefined;
}

function isBinary(start: Uint8Array): boolean {
  return encodingOf(start) === "utf-8" && binaryKind(start) !== undefined;
}

function startOf(path: string): Uint8Array {
  using file = Deno.openSync(path);
  const bytes = new Uint8Array(SNIFFED_BYTES);
  return bytes.subarray(0, file.readSync(bytes) ?? 0);
}
