import { freeDisk } from "../../platform/disk_space.ts";
import { dirname, existingPath, resolve } from "../../platform/paths.ts";
import { namesIn, tryOrUndefined } from "../../util/attempt.ts";
import { UNSAVED, type Version } from "./change.ts";
import { CHUNK_BYTES } from "./contents.ts";
import { PROJECT_LIMITS } from "./limits.ts";
import type { SnapshotStore } from "./snapshot_store.ts";

/** Reads and saves the current state of workspace files. It caches folder lookups, so use it for one pass only. */
export class LiveFiles {
  readonly #realFolders = new Map<string, boolean>();

  constructor(private readonly root: string, private readonly store: SnapshotStore) {}

  /**
   * Returns undefined if nothing is there. A path that passes through a symlink, or that differs from the file's in
   * letter case, counts as missing.
   */
  info(path: string): Deno.FileInfo | undefined {
    const absolute = resolve(this.root, path);
    const folder = dirname(absolute);
    if (!this.#realFolders.has(folder)) this.#realFolders.set(folder, isReal(folder));
    const info = this.#realFolders.get(folder) ? tryOrUndefined(() => Deno.lstatSync(absolute)) : undefined;
    return info && (Deno.build.os === "linux" || info.isSymlink || isReal(absolute)) ? info : undefined;
  }

  save(path: string): Version {
    const info = this.info(path);
    if (!info) return null;
    const mode = permissionsOf(info);
    if (info.isDirectory) return { kind: "folder", mode };
    const { contents, folder } = this.store;
    const absolute = resolve(this.root, path);
    if (info.isSymlink) {
      return { kind: "link", id: contents.put(new TextEncoder().encode(Deno.readLinkSync(absolute))) };
    }
    const room = info.size > CHUNK_BYTES
      ? Math.min(PROJECT_LIMITS.bytes, (freeDisk(folder) ?? Infinity) / 2)
      : Infinity;
    if (!info.isFile || info.size > room) return UNSAVED;
    const saving = contents.queueFile(absolute, info.size);
    let step = saving.next();
    while (!step.done) step = saving.next();
    contents.flush();
    return step.value ? { kind: "file", id: step.value, mode } : UNSAVED;
  }

  /** Lists the paths in a folder. Returns none for a symlink or a file. */
  entries(folder: string): string[] {
    return this.info(folder)?.isDirectory ? namesIn(resolve(this.root, folder)).map((name) => `${folder}/${name}`) : [];
  }
}

export function permissionsOf({ mode }: Deno.FileInfo): number {
  return (mode ?? 0o644) & 0o7777;
}

function isReal(path: string): boolean {
  return tryOrUndefined(() => existingPath(path)) === path;
}

/** Lists a path's ancestors, nearest first, excluding the workspace or file system root. */
export function foldersAbove(path: string): string[] {
  const folders: string[] = [];
  for (let end = path.lastIndexOf("/"); end > 0; end = path.lastIndexOf("/", end - 1)) folders.push(path.slice(0, end));
  return folders;
}
