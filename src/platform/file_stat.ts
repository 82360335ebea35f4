import { tryOrUndefined } from "../util/attempt.ts";

export interface FileStat {
  mode: number;
  size: number;
  inode: number;
  mtime: number;
  ctime: number;
}

/** `missing` means that the name is gone, and `unreadable` that `lstat` failed for another reason. */
export type StatResult = FileStat | "missing" | "unreadable";

const TYPE_BITS = 0o170000;
const TYPES = { folder: 0o040000, file: 0o100000, link: 0o120000 } as const;

const LIBC = {
  open: { parameters: ["buffer", "i32"], result: "i32" },
  close: { parameters: ["i32"], result: "i32" },
  statx: { parameters: ["i32", "buffer", "i32", "u32", "buffer"], result: "i32" },
} as const;
const O_PATH_CLOEXEC = 0o12000000;
const AT_SYMLINK_NOFOLLOW = 0x100;
const STATX_BASIC_STATS = 0x7ff;
/** These are the offsets in `struct statx`, in 32-bit words. */
const FIELD = { mode: 7, inode: 8, size: 10, ctime: 24, mtime: 28 };

export function hasType({ mode }: Pick<FileStat, "mode">, type: keyof typeof TYPES): boolean {
  return (mode & TYPE_BITS) === TYPES[type];
}

/**
 * Reads the status of many files. On Linux it calls `statx` relative to the open folder, which is three times as fast
 * as `Deno.lstatSync` and gives the change time to the millisecond rather than to the second.
 */
export class StatReader {
  #libc = Deno.build.os === "linux" ? tryOrUndefined(() => Deno.dlopen("libc.so.6", LIBC)) : undefined;
  readonly #encoder = new TextEncoder();
  readonly #path = new Uint8Array(8192);
  readonly #fields = new Uint32Array(64);

  inFolder(folder: string, names: readonly string[]): StatResult[] {
    const calls = this.#libc?.symbols;
    const descriptor = calls?.open(this.#terminated(folder), O_PATH_CLOEXEC) ?? -1;
    if (!calls || descriptor < 0) return names.map((name) => lstat(`${folder}/${name}`));
    const statuses = names.map((name) =>
      calls.statx(descriptor, this.#terminated(name), AT_SYMLINK_NOFOLLOW, STATX_BASIC_STATS, this.#fields)
        ? lstat(`${folder}/${name}`)
        : this.#status()
    );
    calls.close(descriptor);
    return statuses;
  }

  close(): void {
    this.#libc?.close();
    this.#libc = undefined;
  }

  #status(): FileStat {
    return {
      mode: this.#word(FIELD.mode) & 0xffff,
      size: this.#long(FIELD.size),
      inode: this.#long(FIELD.inode),
      mtime: this.#time(FIELD.mtime),
      ctime: this.#time(FIELD.ctime),
    };
  }

  #word(at: number): number {
    return this.#fields[at] ?? 0;
  }

  #long(at: number): number {
    return this.#word(at) + this.#word(at + 1) * 2 ** 32;
  }

  #time(at: number): number {
    return this.#long(at) * 1000 + Math.floor(this.#word(at + 2) / 1e6);
  }

  #terminated(text: string): Uint8Array<ArrayBuffer> {
    this.#path[Math.min(this.#encoder.encodeInto(text, this.#path).written, this.#path.length - 1)] = 0;
    return this.#path;
  }
}

function lstat(path: string): StatResult {
  try {
    const { mode, size, ino, mtime, ctime, isDirectory, isSymlink, isFile } = Deno.lstatSync(path);
    const type = isSymlink ? TYPES.link : isDirectory ? TYPES.folder : isFile ? TYPES.file : 0;
    const modified = mtime?.getTime() ?? 0;
    const permissions = (mode ?? 0o644) & 0o7777;
    return { mode: type | permissions, size, inode: ino ?? 0, mtime: modified, ctime: ctime?.getTime() ?? modified };
  } catch (error) {
    // Deno lists a name that is not UTF-8 with replacement characters, and then cannot find it.
    return error instanceof Deno.errors.NotFound && !path.includes("\ufffd") ? "missing" : "unreadable";
  }
}
