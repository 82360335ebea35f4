import { namesIn, tryOrUndefined } from "../../util/attempt.ts";

export interface Entry {
  kind: "folder" | "file" | "link";
  /** All hard links to a file have the same identity. */
  identity: string;
}

/** The file system reads that sandbox decisions need. An unreadable path counts as missing. */
export interface Disk {
  entry(path: string): Entry | undefined;
  names(folder: string): string[];
  text(file: string): string | undefined;
}

const MAX_TEXT_BYTES = 1_000_000;

export const realDisk: Disk = {
  entry(path) {
    const info = tryOrUndefined(() => Deno.lstatSync(path));
    const kind = info?.isSymlink ? "link" : info?.isDirectory ? "folder" : "file";
    return info && { kind, identity: `${info.dev}:${info.ino}` };
  },
  names: namesIn,
  text(file) {
    const info = tryOrUndefined(() => Deno.statSync(file));
    return info?.isFile && info.size <= MAX_TEXT_BYTES ? tryOrUndefined(() => Deno.readTextFileSync(file)) : undefined;
  },
};

const STICKY = 0o1000;

/** Reads the real disk, and remembers the listed folders so that it can tell when a listing is stale. */
export class WatchedDisk implements Disk {
  readonly entry = realDisk.entry;
  readonly text = realDisk.text;
  readonly #listed = new Map<string, string>();

  names(folder: string): string[] {
    if (!this.#listed.has(folder)) this.#listed.set(folder, stampOf(folder));
    return realDisk.names(folder);
  }

  get changed(): boolean {
    return [...this.#listed].some(([folder, stamp]) => stampOf(folder) !== stamp);
  }
}

function stampOf(folder: string): string {
  const info = tryOrUndefined(() => Deno.statSync(folder));
  // A shared folder such as /tmp changes constantly because of other processes.
  return (info?.mode ?? 0) & STICKY ? "shared" : `${info?.ino}:${info?.mtime?.getTime()}`;
}
