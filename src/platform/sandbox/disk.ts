import { namesIn, tryOrUndefined } from "../../util/attempt.ts";

export interface Entry {
  kind: "folder" | "file" | "link";
  /** The same for all hard links to one file. */
  identity: string;
}

/** The looks at the file system that the sandbox's decisions need. What cannot be seen is not there. */
export interface Disk {
  /** It does not follow a link at the end of the path. */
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

/** The real disk, with a memory of which folders were listed. */
export class WatchedDisk implements Disk {
  readonly entry = realDisk.entry;
  readonly text = realDisk.text;
  readonly #listed = new Map<string, string>();

  names(folder: string): string[] {
    if (!this.#listed.has(folder)) this.#listed.set(folder, stampOf(folder));
    return realDisk.names(folder);
  }

  /** Whether a listing may be out of date. */
  get changed(): boolean {
    return [...this.#listed].some(([folder, stamp]) => stampOf(folder) !== stamp);
  }
}

function stampOf(folder: string): string {
  const info = tryOrUndefined(() => Deno.statSync(folder));
  // A shared folder such as /tmp changes all the time, through other people's work.
  return (info?.mode ?? 0) & STICKY ? "shared" : `${info?.ino}:${info?.mtime?.getTime()}`;
}
