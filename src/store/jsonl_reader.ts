import { fileError } from "../platform/files.ts";
import { parseJson } from "../util/validate.ts";
import { archivesOf } from "./jsonl.ts";

export interface ReadOptions {
  /** Skips archives last written before this time. */
  since?: number;
  /** Only lines that contain this text are parsed. */
  containing?: string;
  signal?: AbortSignal;
}

/** Receives a line's JSON value, or undefined for a corrupt line. */
type Visit = (value: unknown) => void;

const CHUNK_BYTES = 32 * 1024;
/** Far more than any line that kolk writes. */
const MAX_LINE_LENGTH = 64 * 1024;
/** Every line starts with this. JSON escapes quotes in strings, so it cannot occur inside a value. */
const LINE_START = '{"ts":';

/** Streams the lines of a log and its archives, oldest first. */
export async function readLog(path: string, visit: Visit, options: ReadOptions = {}): Promise<void> {
  // The log is opened before the archives are listed, so that a rotation in between loses nothing.
  using current = openIfThere(path);
  const inode = current?.statSync().ino;
  for (const archive of ifThere(path, () => archivesOf(path)) ?? []) {
    using file = openIfThere(archive.path);
    if (!file) continue;
    const { ino, mtime } = file.statSync();
    if (ino && ino === inode) break;
    if (!mtime || mtime.getTime() >= (options.since ?? 0)) await readLines(file, archive.path, visit, options);
  }
  if (current) await readLines(current, path, visit, options);
}

async function readLines(file: Deno.FsFile, path: string, visit: Visit, options: ReadOptions): Promise<void> {
  const { containing = "", signal } = options;
  const take = (line: string): void => {
    if (line.includes(containing) && line.trim()) parseLine(line, visit);
  };
  const decoder = new TextDecoder();
  const chunk = new Uint8Array(CHUNK_BYTES);
  let rest = "";
  while (true) {
    signal?.throwIfAborted();
    const count = await file.read(chunk).catch((cause) => Promise.reject(fileError(`read ${path}`, cause)));
    if (count === null) return take(rest);
    const lines = (rest + decoder.decode(chunk.subarray(0, count), { stream: true })).split("\n");
    rest = lines.pop()?.slice(-MAX_LINE_LENGTH) ?? "";
    lines.forEach(take);
  }
}

/** A process may have appended a complete line directly after another's partial line. */
function parseLine(line: string, visit: Visit): void {
  const value = parseJson(line);
  visit(value);
  const start = value === undefined ? line.lastIndexOf(LINE_START) : 0;
  if (start > 0) visit(parseJson(line.slice(start)));
}

function openIfThere(path: string): Deno.FsFile | undefined {
  return ifThere(path, () => Deno.openSync(path));
}

function ifThere<T>(path: string, look: () => T): T | undefined {
  try {
    return look();
  } catch (cause) {
    if (cause instanceof Deno.errors.NotFound) return undefined;
    throw fileError(`read ${path}`, cause);
  }
}
