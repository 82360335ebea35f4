import type { IgnoreSetup } from "../../platform/git.ts";
import { dirname, join } from "../../platform/paths.ts";
import { probe } from "../../platform/probe.ts";
import type { Change, Version } from "../../store/snapshots/change.ts";
import { Disk, foldersAbove } from "../../store/snapshots/disk.ts";
import { REPLACED_FILE } from "../../store/snapshots/limits.ts";
import { type Scan, TreeIndex } from "../../store/snapshots/tree_index.ts";
import type { Vault } from "../../store/snapshots/vault.ts";
import { differences, ignoredIn, type Start } from "./differences.ts";
import { type Template, writeRepository } from "./repository.ts";
import type { ProjectState } from "./seed.ts";

const REMEMBERED_FROM_BYTES = 1e6;

/** A copy of the project in a folder. It is compared by an index of kolk's own, whatever a task does with git there. */
export class Checkout {
  readonly #index: TreeIndex;
  readonly #remembered = new Map<string, Version>();
  #start: Start = { folders: new Set(), emptyFolders: [], large: new Map(), linked: [] };
  #lastScan: Scan | undefined;
  #isClosed = false;

  constructor(readonly root: string, private readonly vault: Vault, private readonly setup: IgnoreSetup) {
    this.#index = new TreeIndex(vault, root, setup);
  }

  async fill(project: string, seed: ProjectState, coming: Promise<Template>): Promise<void> {
    const { tree, cwd, emptyFolders, large, linked } = seed;
    const here = (path: string): string => join(this.root, path);
    await this.#index.checkOut(tree);
    for (const path of [cwd, ...emptyFolders, ...[...large, ...linked].map(dirname)]) {
      Deno.mkdirSync(here(path), { recursive: true });
    }
    for (const path of large) await Deno.copyFile(join(project, path), here(path));
    for (const path of linked) Deno.symlinkSync(join(project, path), here(path));
    const template = await coming;
    await writeRepository(here(".git"), template, this.setup, [...linked, ...large]);
    this.#index.copyTo(here(".git/index"));
    const disk = this.#disk();
    this.#start = {
      folders: new Set([...template.folders, ...emptyFolders, ...[`${cwd}/.`, ...large].flatMap(foldersAbove)]),
      emptyFolders,
      large: new Map(large.map((path) => [path, disk.stamp(path)])),
      linked,
    };
  }

  async changes(): Promise<Change[]> {
    const disk = this.#disk();
    const scan = this.#lastScan = await this.#index.scan(true);
    return differences(this.#start, scan, disk, (path) => this.#save(path, disk));
  }

  /** As the last look for changes found them. */
  ignored(): string[] {
    return this.#lastScan ? ignoredIn(this.#start, this.#lastScan, this.#disk()) : [];
  }

  /** Leaves the folder as it is. */
  close(): void {
    if (this.#isClosed) return;
    this.#isClosed = true;
    // Without its index, a scan would take every file for new.
    this.#index.stop();
    probe(() => this.#index.close());
  }

  /** A large file is read only when it has changed, and not after every command. */
  #save(path: string, disk: Disk): Version {
    if ((disk.info(path)?.size ?? 0) < REMEMBERED_FROM_BYTES) return disk.save(path, REPLACED_FILE);
    const key = `${disk.stamp(path)} ${disk.info(path)?.ctime?.getTime()} ${path}`;
    const version = this.#remembered.get(key) ?? disk.save(path, REPLACED_FILE);
    this.#remembered.set(key, version);
    return version;
  }

  #disk(): Disk {
    return new Disk(this.root, this.vault.objects);
  }
}
