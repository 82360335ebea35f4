import { fileError } from "../../platform/files.ts";
import { basename, dirname, join, realPath, resolve } from "../../platform/paths.ts";
import { KolkError } from "../../protocol/errors.ts";
import { namesIn, tryOrUndefined } from "../../util/attempt.ts";
import { byPath, type Change, idOf, inodeOf, same } from "./change.ts";
import { LostContentError } from "./contents.ts";
import { foldersAbove, LiveFiles, permissionsOf } from "./live_files.ts";
import { type RescueFolder, writeContent } from "./rescue_folder.ts";
import { shortHash, type SnapshotStore } from "./snapshot_store.ts";

export interface RestoreFailure {
  message: string;
  /** `blocked` may succeed once its cause is fixed, `lost` never will, and `changed` was modified by someone else. */
  kind: "blocked" | "lost" | "changed";
}

const OWNER_ACCESS = 0o700;

/**
 * Sets each path to its `after` version, and returns the failures. A file is replaced atomically, and only if it still
 * matches `before`, so repeating the call after a crash finishes the work. Removed and overwritten files go to
 * `rescue`; omit it only if the user has another way to recover them.
 */
export function restore(
  root: string,
  changes: readonly Change[],
  store: SnapshotStore,
  rescue?: RescueFolder,
): Map<string, RestoreFailure> {
  return new RestoreOperation(root, changes.toSorted(byPath), store, rescue).run();
}

/** Holds the state of one `restore` call. */
class RestoreOperation {
  readonly #failures = new Map<string, RestoreFailure>();
  /** The final mode of each folder, by absolute path. */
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

    // A new file may be a renamed one, so it is removed only once the old files are restored.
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

  /** Repositories and dependency folders are not saved, but one that was moved can be moved back. */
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
      // Creating an empty folder would hide the fact that its unsaved contents are gone.
      if (same(now, after) || after?.kind === "unsaved" || (inodeOf(after) && !now)) return false;
      // A folder is tolerated, because a crash may have interrupted creating it or setting its mode.
      if (now && !same(now, before) && now.kind !== "folder") {
        this.#failures.set(path, { kind: "changed", message: `${path} changed in the meantime and was not restored.` });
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

  /** Removes a file or an empty folder, and returns whether the path is now free. */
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
      // A private folder must be private before its files are restored.
      Deno.chmodSync(absolute, after.mode | OWNER_ACCESS);
      this.#modes.set(absolute, after.mode);
    }
    if (after?.kind !== "file" && after?.kind !== "link") return;
    if (current?.isDirectory && !this.#remove(path)) {
      throw new KolkError(`Cannot restore ${path}: a folder with other files is in its place.`);
    }
    // The name is deterministic, so that a restore after a crash removes the leftover file.
    const draft = join(dirname(absolute), `.kolk-${shortHash(basename(absolute))}.tmp`);
    const { contents } = this.store;
    tryOrUndefined(() => Deno.removeSync(draft));
    try {
      if (after.kind === "link") Deno.symlinkSync(new TextDecoder().decode(contents.get(after.id)), draft);
      else {
        writeContent(draft, after.id, contents);
        const { uid, gid } = current ?? Deno.statSync(dirname(absolute));
        // This fails unless kolk runs as root or the owner is unchanged.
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

  /** Makes a path's parent folder exist and be writable, and returns the absolute path. */
  #prepare(path: string): string {
    const absolute = resolve(this.root, path);
    const folder = dirname(absolute);
    if (realPath(folder) !== folder) throw new KolkError(`Cannot restore ${path}: a folder above it is now a link.`);
    Deno.mkdirSync(folder, { recursive: true });
    this.#unlock(folder);
    return absolute;
  }

  /** Makes a read-only folder writable for the duration of the restore. */
  #unlock(folder: string): void {
    const mode = permissionsOf(Deno.statSync(folder));
    if ((mode & OWNER_ACCESS) === OWNER_ACCESS) return;
    if (!this.#modes.has(folder)) this.#modes.set(folder, mode);
    tryOrUndefined(() => Deno.chmodSync(folder, mode | OWNER_ACCESS));
  }
}

/** A removal goes first if it is in the way: inside a folder that becomes a file, or the same name in another case. */
function removalOrder(placed: readonly Change[]): (removal: Change) => "first" | "last" {
  const files = new Set(placed.filter(({ after }) => idOf(after)).map(({ path }) => path));
  const names = new Set(placed.map(({ path }) => path.toLowerCase()));
  return ({ path }) =>
    names.has(path.toLowerCase()) || foldersAbove(path).some((folder) => files.has(folder)) ? "first" : "last";
}
