import { join } from "../../platform/paths.ts";
import { namesIn, tryOrUndefined } from "../../util/attempt.ts";
import { bytesOfTree } from "../../platform/files.ts";

export interface Purpose {
  description: string;
  /** The user's own `work` always stays, `--keep-data` spares data too, and the program goes last. */
  role: "work" | "data" | "cache" | "program";
}

/** One line of the list. */
export interface OwnedPath extends Purpose {
  path: string;
  bytes: number;
  /** What is deleted for it: the path itself, or the entries of that folder. */
  targets: string[];
}

export interface ForeignPath {
  path: string;
  why: string;
}

export const NOT_OURS = "not made by kolk";
const A_LINK = "a link, which is not followed";

/** Sorts what it is shown into kolk's own and the rest. kolk makes no links of its own, so a link always stays. */
export class UninstallInventory {
  readonly #owned = new Map<string, OwnedPath>();
  readonly #foreign = new Map<string, string>();
  /** To be removed if they end up empty. */
  readonly folders = new Set<string>();

  get owned(): OwnedPath[] {
    return [...this.#owned.values()];
  }

  /** A folder can be searched for two purposes, as when the logs are in kolk's home. */
  get foreign(): ForeignPath[] {
    const known = new Set(this.owned.flatMap(({ path, targets }) => [path, ...targets]));
    return [...this.#foreign].filter(([path]) => !known.has(path) && !this.folders.has(path))
      .map(([path, why]) => ({ path, why }));
  }

  /** Takes a path, if it is there, with the `companions` that are. */
  add(path: string, purpose: Purpose, companions: string[] = []): void {
    const targets = [path, ...companions].filter((part) => this.#isPlain(part));
    if (targets[0]) this.list(targets[0], purpose, targets);
  }

  /** Takes those entries of a folder that are kolk's: as one line where all are, and else one by one. */
  addEntries(folder: string, purpose: Purpose, isOurs: (name: string, path: string) => boolean): void {
    if (!this.#isPlain(folder) || !tryOrUndefined(() => Deno.lstatSync(folder))?.isDirectory) return;
    const names = namesIn(folder).sort();
    const ours = names.filter((name) => this.#isPlain(join(folder, name)) && isOurs(name, join(folder, name)))
      .map((name) => join(folder, name));
    if (ours.length || !names.length) this.folders.add(folder);
    if (ours.length === names.length) return this.list(folder, purpose, ours);
    if (!ours.length) return;
    for (const path of ours) this.list(path, purpose, [path]);
    // `strangers` leaves out those that were just listed.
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

  /** The first reason counts. */
  leave(path: string, why: string): void {
    if (!this.#foreign.has(path)) this.#foreign.set(path, why);
  }

  #isPlain(path: string): boolean {
    const info = tryOrUndefined(() => Deno.lstatSync(path));
    if (info?.isSymlink) this.leave(path, A_LINK);
    return info !== undefined && !info.isSymlink;
  }
}
