import { fileError } from "../../platform/files.ts";
import { basename, dirname, join, realPath, resolve } from "../../platform/paths.ts";
import { namesIn, tryOrUndefined } from "../../util/attempt.ts";
import { KolkError } from "../../protocol/errors.ts";
import { byPath, type Change, idOf, inodeOf, same } from "./change.ts";
import { LostContentError } from "./contents.ts";
import { foldersAbove, LiveFiles, permissionsOf } from "./live_files.ts";
import { type RescueFolder, writeContent } from "./rescue_folder.ts";
import { shortHash, type SnapshotStore } from "./snapshot_store.ts";

export interface RestoreFailure {
  message: string;
  /** `blocked` may work once its cause is fixed, `lost` never will, and `changed` is somebody else's by now. */
  kind: "blocked" | "lost" | "changed";
}

const OWNER_ACCESS = 0o700;

/**
 * Makes each path hold its `after`, and says for which it could not. Every file is replaced in one step, and only while
 * it still holds its `before`, so after a crash the same call finishes the work. What is removed or overwritten goes to
 * `rescue`; leave that out only where the user has another way to get it back.
 */
export function restore(
  root: string,
  changes: readonly Change[],
  store: SnapshotStore,
  rescue?: RescueFolder,
): Map<string, RestoreFailure> {
  return new Restore(root, changes.toSorted(byPath), store, rescue).run();
}

class Restore {
  readonly #failures = new Map<string, RestoreFailure>();
  /** The mode that each folder gets at the end, by its absolute path. */
  readonly #modes = new Map<string, number>();

  constructor(
    private readonly root: string,
    private readonly changes: readonly Change[],
    private readonly store: SnapshotStore,
    private readonly rescue: RescueFolder | undefined,
  ) {}

  run(): Map<string, RestoreFailure> {
    this.#moveUnsavedFolders();
    const due = this.#pending();
    const placed = due.filter(({ after }) => after);
    const { first = [], last = [] } = Object.groupBy(due.filter(({ after }) => !after), removalOrder(placed));
    for (const change of first.toReversed()) this.#attempt(change, () => this.#remove(change.path));
    for (const change of placed) this.#attempt(change, () => this.#place(change));

    // A new file may be a renamed one, so it stays until the old ones are back.
    const kinds = [...this.#failures.values()].map(({ kind }) => kind);
    const kind = (["blocked", "lost"] as const).find((kind) => kinds.includes(kind));
    for (const change of last.toReversed()) {
      if (!kind) this.#attempt(change, () => this.#remove(change.path));
      else this.#failures.set(change.path, { kind, message: "" });
    }
    for (const [folder, mode] of [...this.#modes].sort(([a], [b]) => b.length - a.length)) {
      if (realPath(folder) === folder) {
        tryOrUndefined(() => Deno.statSync(folder).isDirectory && Deno.chmodSync(folder, mode));
      }
    }
    return this.#failures;
  }

  /** A repository or a dependency folder is not saved, but one that was moved can be moved back. */
  #moveUnsavedFolders(): void {
    const movable = this.changes.filter(({ before }) => inodeOf(before));
    for (const change of this.changes.filter(({ before, after }) => !before && inodeOf(after))) {
      const disk = new LiveFiles(this.root, this.store);
      const inode = inodeOf(change.after);
      const moved = movable.find(({ path, before }) => inodeOf(before) === inode && disk.info(path)?.ino === inode);
      if (!moved || disk.info(change.path)) continue;
      this.#attempt(change, () => Deno.renameSync(resolve(this.root, moved.path), this.#prepare(change.path)));
    }
  }

  #pending(): Change[] {
    const disk = new LiveFiles(this.root, this.store);
    return this.changes.filter((change) => {
      const { path, before, after } = change;
      const now = disk.save(path);
      const id = idOf(after);
      // An empty folder would only hide that its unsaved contents are gone.
      if (same(now, after) || after?.kind === "unsaved" || (inodeOf(after) && !now)) return false;
      // A crash may have come between removing a file and making a folder of its name, or before the folder's mode.
      if (now && !same(now, before) && now.kind !== "folder") {
        this.#failures.set(path, { kind: "changed", message: `${path} changed meanwhile, and was left as it is.` });
      } else if (id && !this.store.contents.has(id)) this.#fail(change, new LostContentError());
      return true;
    });
  }

  #attempt(change: Change, work: () => void): void {
    try {
      if (!this.#failures.has(change.path)) work();
    } catch (error) {
      this.#fail(change, error);
    }
  }

  #fail({ path }: Change, error: unknown): void {
    const isLost = error instanceof LostContentError;
    const message = isLost ? `Cannot restore ${path}: ${error.message}.` : fileError(`restore ${path}`, error).message;
    this.#failures.set(path, { kind: isLost ? "lost" : "blocked", message });
  }

  /** A folder is only removed if it is empty. Gives whether the path is free now. */
  #remove(path: string): boolean {
    const absolute = resolve(this.root, path);
    const info = new LiveFiles(this.root, this.store).info(path);
    if (!info) return true;
    if (info.isDirectory && namesIn(absolute).length) return false;
    this.#unlock(dirname(absolute));
    if (info.isDirectory) Deno.removeSync(absolute);
    else this.#replace(path, () => Deno.removeSync(absolute));
    return true;
  }

  #place({ path, after }: Change): void {
    const absolute = this.#prepare(path);
    const current = tryOrUndefined(() => Deno.lstatSync(absolute));
    if (after?.kind === "folder") {
      if (!current?.isDirectory && this.#remove(path)) Deno.mkdirSync(absolute);
      if (after.mode === undefined) return;
      // A private folder is private before its files are back.
      Deno.chmodSync(absolute, after.mode | OWNER_ACCESS);
      this.#modes.set(absolute, after.mode);
    }
    if (after?.kind !== "file" && after?.kind !== "link") return;
    if (current?.isDirectory && !this.#remove(path)) {
      throw new KolkError(`Cannot restore ${path}: a folder with other files is in its place.`);
    }
    // The name is always the same, so that finishing after a crash clears it away.
    const draft = join(dirname(absolute), `.kolk-${shortHash(basename(absolute))}.tmp`);
    const { contents } = this.store;
    tryOrUndefined(() => Deno.removeSync(draft));
    try {
      if (after.kind === "link") Deno.symlinkSync(new TextDecoder().decode(contents.get(after.id)), draft);
      else {
        writeContent(draft, after.id, contents);
        const { uid, gid } = current ?? Deno.statSync(dirname(absolute));
        // Only root may give a file away.
        tryOrUndefined(() => Deno.chownSync(draft, uid, gid));
        Deno.chmodSync(draft, after.mode);
      }
      if (current && !current.isDirectory) this.#replace(path, () => Deno.renameSync(draft, absolute));
      else Deno.renameSync(draft, absolute);
    } catch (error) {
      tryOrUndefined(() => Deno.removeSync(draft));
      throw error;
    }
  }

  #replace(path: string, replace: () => void): void {
    if (this.rescue) this.rescue.keep(resolve(this.root, path), path, replace);
    else replace();
  }

  /** Makes the folder of a path ready to be written to, and gives the absolute path. */
  #prepare(path: string): string {
    const absolute = resolve(this.root, path);
    const folder = dirname(absolute);
    if (realPath(folder) !== folder) throw new KolkError(`Cannot restore ${path}: a folder above it is now a link.`);
    Deno.mkdirSync(folder, { recursive: true });
    this.#unlock(folder);
    return absolute;
  }

  /** A read-only folder is writable while the restore lasts. */
  #unlock(folder: string): void {
    const mode = permissionsOf(Deno.statSync(folder));
    if ((mode & OWNER_ACCESS) === OWNER_ACCESS) return;
    if (!this.#modes.has(folder)) this.#modes.set(folder, mode);
    tryOrUndefined(() => Deno.chmodSync(folder, mode | OWNER_ACCESS));
  }
}

/** A removal goes first where it makes way: inside a folder that becomes a file, or for a name in another letter case. */
function removalOrder(placed: readonly Change[]): (removal: Change) => "first" | "last" {
  const files = new Set(placed.filter(({ after }) => idOf(after)).map(({ path }) => path));
  const names = new Set(placed.map(({ path }) => path.toLowerCase()));
  return ({ path }) =>
    names.has(path.toLowerCase()) || foldersAbove(path).some((folder) => files.has(folder)) ? "first" : "last";
}
