import { mayExist, writeAll } from "../../platform/files.ts";
import { dirname, join, realPath } from "../../platform/paths.ts";
import { succeeds, tryOrUndefined } from "../../util/attempt.ts";
import { randomId } from "../../util/ids.ts";
import { localTime } from "../../util/time.ts";
import type { Version } from "./change.ts";
import { type ContentStore, LostContentError } from "./contents.ts";
import type { SnapshotStore } from "./snapshot_store.ts";

/** Keeps plain copies of everything that one restore removes or overwrites. kolk never deletes these copies. */
export class RescueFolder {
  readonly #folder: string;
  #isUsed = false;

  constructor(private readonly store: SnapshotStore, now: number) {
    this.#folder = join(store.rescued, `${localTime(now).replace(" ", "-").replace(":", "")}-${randomId(4)}`);
  }

  /** Undefined until something has been rescued. */
  get folder(): string | undefined {
    return this.#isUsed ? this.#folder : undefined;
  }

  /**
   * Rescues a file or symlink, then calls `replace` to remove or overwrite it. A hard link takes no space, and also
   * captures anything that an editor or a job writes at the last moment.
   */
  keep(absolute: string, path: string, replace: () => void): void {
    const copy = this.#prepare(path);
    const { isSymlink, nlink } = Deno.lstatSync(absolute);
    if (isSymlink) Deno.symlinkSync(Deno.readLinkSync(absolute), copy);
    else if (nlink !== 1 || !succeeds(() => Deno.linkSync(absolute, copy))) Deno.copyFileSync(absolute, copy);
    try {
      replace();
    } catch (error) {
      tryOrUndefined(() => Deno.removeSync(copy));
      throw error;
    }
    this.#isUsed = true;
  }

  /** Writes out a saved version under a numbered name. A version that the store has lost is skipped. */
  keepVersion(path: string, version: Version): void {
    if (version?.kind !== "file" || !this.store.contents.has(version.id)) return;
    const stem = this.#prepare(path, "earlier-versions");
    let number = 1;
    while (mayExist(`${stem}.~${number}~`)) number++;
    const copy = `${stem}.~${number}~`;
    try {
      writeContent(copy, version.id, this.store.contents);
      this.#isUsed = true;
    } catch (error) {
      tryOrUndefined(() => Deno.removeSync(copy));
      if (!(error instanceof LostContentError)) throw error;
    }
  }

  /** Returns a path to rename a folder to, or undefined if the rescue folder is on another device. */
  reserve(path: string, device: number): string | undefined {
    if (Deno.statSync(this.store.folder).dev !== device) return undefined;
    this.#isUsed = true;
    return realPath(this.#prepare(path));
  }

  #prepare(path: string, subfolder = ""): string {
    const copy = join(this.#folder, subfolder, path.replace(/^(\w):/, "$1"));
    Deno.mkdirSync(dirname(copy), { recursive: true, mode: 0o700 });
    return copy;
  }
}

/** Writes saved content to a new file that only its owner can read. */
export function writeContent(path: string, id: string, contents: ContentStore): void {
  using file = Deno.openSync(path, { write: true, createNew: true, mode: 0o600 });
  for (const piece of contents.read(id)) writeAll(file, piece);
}
