import { dirname, existingPath, resolve } from "../../platform/paths.ts";
import { probe, succeeds } from "../../platform/probe.ts";
import { FOLDER, UNSAVED, type Version } from "./change.ts";
import type { ObjectStore } from "./objects.ts";

/** One look at a workspace's files. It remembers which folders are real, so keep it for one pass only. */
export class Disk {
  readonly #realFolders = new Map<string, boolean>();

  constructor(private readonly root: string, private readonly objects: ObjectStore) {}

  /** Undefined where nothing is. A path that leads through a link is another path, and counts as nothing. */
  info(path: string): Deno.FileInfo | undefined {
    const absolute = resolve(this.root, path);
    const folder = dirname(absolute);
    if (!this.#realFolders.has(folder)) this.#realFolders.set(folder, isRealFolder(folder));
    return this.#realFolders.get(folder) ? probe(() => Deno.lstatSync(absolute)) : undefined;
  }

  /** Saves what is at a path, unless it has more than `limit` bytes. */
  save(path: string, limit: number): Version {
    const info = this.info(path);
    if (!info || info.isDirectory) return info ? FOLDER : null;
    const absolute = resolve(this.root, path);
    const content = probe(() => {
      if (info.isSymlink) return new TextEncoder().encode(Deno.readLinkSync(absolute));
      return info.isFile && info.size <= limit ? Deno.readFileSync(absolute) : undefined;
    });
    if (!content) return UNSAVED;
    const id = this.objects.put(content);
    return info.isSymlink ? { kind: "link", id } : { kind: "file", id, mode: permissionsOf(info) };
  }

  canRead(path: string, info: Deno.FileInfo): boolean {
    if (info.isSymlink || (permissionsOf(info) & 0o444) === 0o444) return true;
    return succeeds(() => Deno.openSync(resolve(this.root, path)).close());
  }

  /** A folder and all below it, if there is no file in any of them. */
  emptyTree(folder: string): string[] | undefined {
    const found = [folder];
    for (const path of found) {
      const isEmpty = probe(() => {
        for (const { name, isDirectory } of Deno.readDirSync(resolve(this.root, path))) {
          if (!isDirectory) return false;
          found.push(`${path}/${name}`);
        }
        return true;
      });
      if (!isEmpty) return undefined;
    }
    return found;
  }

  /** The paths in a real folder, and none for anything else. */
  entries(folder: string): string[] {
    const found = this.info(folder)?.isDirectory ? probe(() => [...Deno.readDirSync(resolve(this.root, folder))]) : [];
    return found?.map(({ name }) => `${folder}/${name}`) ?? [];
  }

  subfolders(folder: string): string[] {
    const entries = probe(() => [...Deno.readDirSync(resolve(this.root, folder))]) ?? [];
    return entries.filter(({ isDirectory }) => isDirectory).map(({ name }) => `${folder}/${name}`);
  }

  /** Differs after any change to a file, and after one to the list of a folder's entries. */
  stamp(path: string): string {
    const info = this.info(path);
    return info ? [info.ino, info.size, info.mode, info.mtime?.getTime()].join() : "";
  }
}

export function inodeIn(stamp: string): number {
  return parseInt(stamp);
}

export function permissionsOf({ mode }: Deno.FileInfo): number {
  return (mode ?? 0o644) & 0o7777;
}

function isRealFolder(path: string): boolean {
  return probe(() => existingPath(path)) === path;
}

/** The folders above a path, the nearest first, short of the workspace or the file system's root. */
export function foldersAbove(path: string): string[] {
  const folders: string[] = [];
  for (let end = path.lastIndexOf("/"); end > 0; end = path.lastIndexOf("/", end - 1)) folders.push(path.slice(0, end));
  return folders;
}
