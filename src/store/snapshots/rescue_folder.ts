import { mayExist, writeAll } from "../../platform/files.ts";
import { dirname, join, realPath } from "../../platform/paths.ts";
import { succeeds, tryOrUndefined } from "../../util/attempt.ts";
import { localTime } from "../../util/time.ts";
import { randomId } from "../../util/ids.ts";
import type { Version } from "./change.ts";
import { type ContentStore, LostContentError } from "./contents.ts";
import type { SnapshotStore } from "./snapshot_store.ts";

/** The folder in which one restore keeps all that it removes or overwrites, as plain files. kolk never deletes it. */
export class RescueFolder {
  readonly #folder: string;
  #isUsed = false;

  constructor(private readonly store: SnapshotStore, now: number) {
    this.#folder = join(store.rescued, `${localTime(now).replace(" ", "-").replace(":", "")}-${randomId(4)}`);
  }

  /** Undefined while nothing is kept in it. */
  get folder(): string | undefined {
    return this.#isUsed ? this.#folder : undefined;
  }

  /**
   * Keeps a file or link, and then has `replace` remove or overwrite it. A hard link costs no space, and also catches
   * what an editor or a job writes to the file at the last moment.
   */
  keep(absolute: string, path: string, replace: () => void): void {
    const copy = this.#prepare(path.replace(/^(\w):/, "$1"));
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

  /** Keeps a saved version that is not on the disk, under a numbered name. One that the store has lost is skipped. */
  keepVersion(path: string, version: Version): void {
    if (version?.kind !== "file" || !this.store.contents.has(version.id)) return;
    const stem = this.#prepare(join("earlier-versions", path.replace(/^(\w):/, "$1")));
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

  /** The real path to which a folder on this device can be renamed. Undefined where it would have to be copied. */
  reserve(path: string, device: number): string | undefined {
    if (Deno.statSync(this.store.folder).dev !== device) return undefined;
    this.#isUsed = true;
    return realPath(this.#prepare(path.replace(/^(\w):/, "$1")));
  }

  #prepare(path: string): string {
    const copy = join(this.#folder, path);
    Deno.mkdirSync(dirname(copy), { recursive: true, mode: 0o700 });
    return copy;
  }
}

/** Writes saved content to a new file that only its owner can read. */
export function writeContent(path: string, id: string, contents: ContentStore): void {
  using file = Deno.openSync(path, { write: true, createNew: true, mode: 0o600 });
  for (const piece of contents.read(id)) writeAll(file, piece);
}
