import { fileError } from "../platform/files.ts";
import { parseJson } from "../util/validate.ts";
import { archivesOf } from "./jsonl.ts";

export interface ReadOptions {
  /** An archive that was last written before this time is not read. */
  since?: number;
  /** Only the lines that hold this are parsed. */
  containing?: string;
  signal?: AbortSignal;
}

/** Takes a line's JSON value, or undefined for a damaged line. */
type Visit = (value: unknown) => void;

const CHUNK_BYTES = 32 * 1024;
/** Far more than any line that kolk writes. */
const MAX_LINE_LENGTH = 64 * 1024;
/** How each line starts. JSON escapes the quotes in a string, so no value can hold this. */
const LINE_START = '{"ts":';

/** Visits a log's lines, oldest first, through its archives, with one chunk in memory at a time. */
export async function readLog(path: string, visit: Visit, reading: ReadOptions = {}): Promise<void> {
  // Opened before the archives are listed, so that a rotation in between loses nothing.
  using current = openIfThere(path);
  const inode = current?.statSync().ino;
  for (const archive of ifThere(path, () => archivesOf(path)) ?? []) {
    using file = openIfThere(archive.path);
    if (!file) continue;
    const { ino, mtime } = file.statSync();
    if (ino && ino === inode) break;
    if (!mtime || mtime.getTime() >= (reading.since ?? 0)) await readLines(file, archive.path, visit, reading);
  }
  if (current) await readLines(current, path, visit, reading);
}

async function readLines(file: Deno.FsFile, path: string, visit: Visit, reading: ReadOptions): Promise<void> {
  const { containing = "", signal } = reading;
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

/** A process may have appended a whole line right behind one that another had torn. */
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
