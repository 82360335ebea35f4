import { bytesOfTree } from "../../platform/files.ts";
import { join } from "../../platform/paths.ts";
import { namesIn, tryOrUndefined } from "../../util/attempt.ts";

export interface Purpose {
  description: string;
  /** `work` is always kept, `data` is kept with `--keep-data`, and the `program` is deleted last. */
  role: "work" | "data" | "cache" | "program";
}

/** One line of the uninstall listing. */
export interface OwnedPath extends Purpose {
  path: string;
  bytes: number;
  /** What to delete: the path itself, or the entries of that folder. */
  targets: string[];
}

export interface ForeignPath {
  path: string;
  why: string;
}

export const NOT_OURS = "not made by kolk";
const A_LINK = "a link, which is not followed";

/** Sorts paths into kolk's own and foreign ones. kolk creates no symlinks, so those are always foreign. */
export class UninstallInventory {
  readonly #owned = new Map<string, OwnedPath>();
  readonly #foreign = new Map<string, string>();
  /** Folders to remove if they end up empty. */
  readonly folders = new Set<string>();

  get owned(): OwnedPath[] {
    return [...this.#owned.values()];
  }

  /** Excludes owned paths, because a folder can be searched twice, as when the logs are in kolk's home. */
  get foreign(): ForeignPath[] {
    const known = new Set(this.owned.flatMap(({ path, targets }) => [path, ...targets]));
    return [...this.#foreign].filter(([path]) => !known.has(path) && !this.folders.has(path))
      .map(([path, why]) => ({ path, why }));
  }

  /** Adds a path and its `companions`, skipping any that do not exist. */
  add(path: string, purpose: Purpose, companions: string[] = []): void {
    const targets = [path, ...companions].filter((part) => this.#isPlain(part));
    if (targets[0]) this.list(targets[0], purpose, targets);
  }

  /** Adds kolk's entries in a folder: as one item if all are kolk's, and otherwise one by one. */
  addEntries(folder: string, purpose: Purpose, isOurs: (name: string, path: string) => boolean): void {
    if (!this.#isPlain(folder) || !tryOrUndefined(() => Deno.lstatSync(folder))?.isDirectory) return;
    const names = namesIn(folder).sort();
    const ours = names.filter((name) => this.#isPlain(join(folder, name)) && isOurs(name, join(folder, name)))
      .map((name) => join(folder, name));
    if (ours.length || !names.length) this.folders.add(folder);
    if (ours.length === names.length) return this.list(folder, purpose, ours);
    if (!ours.length) return;
    for (const path of ours) this.list(path, purpose, [path]);
    for (const name of names) this.leave(join(folder, name), NOT_OURS);
  }

  list(path: string, purpose: Purpose, targets: string[]): void {
    this.#owned.set(path, {
      path,
      ...purpose,
      targets,
      bytes: targets.reduce((sum, part) => sum + bytesOfTree(part), 0),
    });
  }

  /** Marks a path as foreign. The first reason given is kept. */
  leave(path: string, why: string): void {
    if (!this.#foreign.has(path)) this.#foreign.set(path, why);
  }

  #isPlain(path: string): boolean {
    const info = tryOrUndefined(() => Deno.lstatSync(path));
    if (info?.isSymlink) this.leave(path, A_LINK);
    return info !== undefined && !info.isSymlink;
  }
}
