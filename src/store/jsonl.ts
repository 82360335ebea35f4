import { writeAll } from "../platform/files.ts";
import { tryLock } from "../platform/lock.ts";
import { basename, dirname, join } from "../platform/paths.ts";

export interface Rotation {
  /** The size at which the file is archived. The newest `kept` archives are retained. */
  bytes: number;
  kept: number;
}

const NEWLINE = 10;

/** Appends to a log that several processes share. Write errors are ignored, so logging never fails a turn. */
export class JsonlFile {
  readonly #encoder = new TextEncoder();
  #file: Deno.FsFile | undefined;
  /** The file's size after this process's last write. */
  #end = 0;

  constructor(readonly path: string, private readonly rotation: Rotation = { bytes: 10_000_000, kept: 10 }) {}

  append(line: string): void {
    try {
      const { file, size } = this.#withRoom();
      const bytes = this.#encoder.encode(`${size !== this.#end && isTorn(file, size) ? "\n" : ""}${line}\n`);
      writeAll(file, bytes);
      this.#end = size + bytes.length;
    } catch {
      this.close();
    }
  }

  close(): void {
    this.#file?.close();
    this.#file = undefined;
    this.#end = 0;
  }

  /** Only full files are renamed, so the size also reveals a rotation by another process. */
  #withRoom(): { file: Deno.FsFile; size: number } {
    const file = this.#file ??= this.#open();
    const { size, nlink } = file.statSync();
    if (size < this.rotation.bytes && nlink !== 0) return { file, size };
    this.close();
    try {
      rotate(this.path, this.rotation);
    } catch {
      // An oversized file is better than a lost line.
    }
    this.#file = this.#open();
    return { file: this.#file, size: this.#file.statSync().size };
  }

  #open(): Deno.FsFile {
    Deno.mkdirSync(dirname(this.path), { recursive: true, mode: 0o700 });
    return Deno.openSync(this.path, { read: true, append: true, create: true, mode: 0o600 });
  }
}

/** Lists a log's archives, oldest first: `usage.1.jsonl`, `usage.2.jsonl` and so on. */
export function archivesOf(path: string): { path: string; number: number }[] {
  return [...Deno.readDirSync(dirname(path))].flatMap(({ name }) => {
    const [, stem, number] = /^(.*)\.([1-9]\d{0,8})\.jsonl$/.exec(name) ?? [];
    return stem === basename(path, ".jsonl") ? { path: join(dirname(path), name), number: Number(number) } : [];
  }).sort((a, b) => a.number - b.number);
}

/** Archives are never renumbered, so that a concurrent reader never reads one twice. */
function rotate(path: string, { bytes, kept }: Rotation): void {
  const lock = tryLock(join(dirname(path), ".rotation.lock"));
  if (!lock) return;
  try {
    if (Deno.statSync(path).size < bytes) return;
    const older = archivesOf(path);
    Deno.renameSync(path, path.replace(/jsonl$/, `${(older.at(-1)?.number ?? 0) + 1}.jsonl`));
    for (const archive of older.reverse().slice(kept - 1)) Deno.removeSync(archive.path);
  } finally {
    lock.release();
  }
}

/** A crash or a full disk can leave the last line without its newline. */
function isTorn(file: Deno.FsFile, size: number): boolean {
  if (!size) return false;
  const last = new Uint8Array(1);
  file.seekSync(size - 1, Deno.SeekMode.Start);
  return file.readSync(last) === 1 && last[0] !== NEWLINE;
}
