import { fileError, statIfExists } from "../platform/files.ts";
import { isWithin } from "../platform/paths.ts";
import { KolkError } from "../protocol/errors.ts";
import { binaryKind } from "../tools/files/file_info.ts";
import type { PathResolver } from "../tools/tool.ts";

export interface FileStart {
  bytes: Uint8Array;
  /** The size of the whole file. */
  size: number;
}

/** Resolves symlinks, and throws unless `read` could open the path without approval. */
export function resolveInProject(path: string, shown: string, resolver: PathResolver): string {
  const real = resolver.resolve(path);
  if (!isWithin(resolver.workspace.root, real)) throw new KolkError(`${shown} resolves to a path outside the project.`);
  if (resolver.hiddenFrom("read")(real)) {
    throw new KolkError(`${shown} contains credentials, or a rule denies reading it.`);
  }
  return real;
}

export function readStart(real: string, shown: string, most: number): FileStart {
  try {
    const info = statIfExists(real);
    if (!info?.isFile) throw new KolkError(`${shown} ${info ? "is not a regular file" : "does not exist"}.`);
    using file = Deno.openSync(real);
    const bytes = new Uint8Array(Math.min(info.size, most));
    let filled = 0;
    for (let count; filled < bytes.length && (count = file.readSync(bytes.subarray(filled)));) filled += count;
    return { bytes: bytes.subarray(0, filled), size: info.size };
  } catch (error) {
    throw fileError(`read ${shown}`, error);
  }
}

/** Decodes UTF-8, removes a BOM and converts line endings to LF. */
export function decodeText({ bytes, size }: FileStart, shown: string): string {
  const kind = binaryKind(bytes);
  if (kind) throw new KolkError(`${shown} is a binary file (${kind}).`);
  try {
    // A partial read may end in the middle of a character.
    const text = new TextDecoder("utf-8", { fatal: true }).decode(bytes, { stream: bytes.length < size });
    return text.replaceAll("\r\n", "\n");
  } catch {
    throw new KolkError(`${shown} is not UTF-8. Save it as UTF-8, or convert it with iconv.`);
  }
}
