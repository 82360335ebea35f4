import { fileError, statIfExists } from "../../platform/files.ts";
import { KolkError } from "../../protocol/errors.ts";

export const SNIFFED_BYTES = 8000;

const SIGNATURES: readonly [string, string][] = [
  ["\x89PNG", "a PNG image"],
  ["\xff\xd8\xff", "a JPEG image"],
  ["GIF8", "a GIF image"],
  ["%PDF-", "a PDF document"],
  ["PK\x03\x04", "a ZIP archive"],
  ["\x1f\x8b", "a gzip archive"],
  ["\x7fELF", "an ELF program"],
  ["\0asm", "a WebAssembly module"],
  ["SQLite format 3\0", "a SQLite database"],
  ["\xff\xfe", "probably UTF-16 text, which iconv can convert"],
  ["\xfe\xff", "probably UTF-16 text, which iconv can convert"],
];

/** What kind of binary file starts with these bytes. Undefined for text. */
export function binaryKind(start: Uint8Array): string | undefined {
  const sample = start.subarray(0, SNIFFED_BYTES);
  const magic = String.fromCharCode(...sample.subarray(0, 16));
  const known = SIGNATURES.find(([signature]) => magic.startsWith(signature))?.[1];
  // Text may start with any letters, so only a PDF is taken at its word.
  return sample.includes(0) || magic.startsWith("%PDF-") ? known ?? "of an unknown kind" : undefined;
}

/** Undefined when nothing is there. Refuses folders, and devices and pipes, whose reading may never end. */
export function statFile(path: string, shown: string): Deno.FileInfo | undefined {
  const info = attempt(`open ${shown}`, () => statIfExists(path));
  if (!info || info.isFile) return info;
  throw new KolkError(
    info.isDirectory ? `${shown} is a folder. Name a file; list shows what is in it.` : `${shown} is not a plain file.`,
  );
}

/** The pipeline adds to it what the project has of that name. */
export class MissingPath extends KolkError {
  constructor(readonly shown: string, orElse = "") {
    super(`${shown} does not exist. Find the right path with list or glob${orElse && `, or ${orElse}`}.`);
  }
}

/** Runs a file operation, and words its failure for the model. */
export function attempt<T>(what: string, operation: () => T): T {
  try {
    return operation();
  } catch (error) {
    throw fileError(what, error);
  }
}
