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
  ["\xff\xfe", "probably UTF-16 or UTF-32 text, which iconv can convert"],
  ["\xfe\xff", "probably UTF-16 text, which iconv can convert"],
];

/** Describes the kind of binary file that starts with these bytes. Returns undefined for text. */
export function binaryKind(start: Uint8Array): string | undefined {
  const sample = start.subarray(0, SNIFFED_BYTES);
  const magic = String.fromCharCode(...sample.subarray(0, 16));
  const known = SIGNATURES.find(([signature]) => magic.startsWith(signature))?.[1];
  // Text can start with any letters, so only the PDF signature is trusted without a NUL byte.
  return sample.includes(0) || magic.startsWith("%PDF-") ? known ?? "of an unknown kind" : undefined;
}

/** Returns undefined for a missing file. Throws for folders, and for devices and pipes, which may block forever. */
export function statFile(path: string, shown: string): Deno.FileInfo | undefined {
  const info = tryFile(`open ${shown}`, () => statIfExists(path));
  if (!info || info.isFile) return info;
  throw new KolkError(
    info.isDirectory ? `${shown} is a folder. Give a file path, or use list.` : `${shown} is not a regular file.`,
  );
}

export function statExisting(action: string, path: string, shown: string): Deno.FileInfo {
  const info = tryFile(`${action} ${shown}`, () => statIfExists(path));
  if (!info) throw new MissingPathError(shown);
  return info;
}

/** Reports a path that does not exist. The pipeline appends similar paths from the project. */
export class MissingPathError extends KolkError {
  constructor(readonly shown: string, orElse = "") {
    super(`${shown} does not exist. Find the right path with list or glob${orElse && `, or ${orElse}`}.`);
  }
}

/** Runs a file operation, and turns a failure into an error for the model. */
export function tryFile<T>(what: string, operation: () => T): T {
  try {
    return operation();
  } catch (error) {
    throw fileError(what, error);
  }
}

/** Matches lock files, bundles and similar text, which would swamp a model. */
export function isGeneratedFile(path: string): boolean {
  return /(?:\.lock|-lock\.\w+|\.min\.\w+|\.map|\.sum|\.svg|\.log)$/i.test(path);
}
