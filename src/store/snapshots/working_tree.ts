import type { IgnoreSetup } from "../../platform/git.ts";
import { isWithin, join, relative } from "../../platform/paths.ts";
import { Turnstile } from "../../platform/turnstile.ts";
import { KolkError } from "../../protocol/errors.ts";
import { formatSize } from "../../protocol/text.ts";
import { type CommandEffects, effectsSince } from "./command_effects.ts";
import { Disk, permissionsOf } from "./disk.ts";
import type { Baseline } from "./gaps.ts";
import { LARGE_FILE, SNAPSHOT_BYTES } from "./limits.ts";
import { type SavedTree, type Scan, TreeIndex } from "./tree_index.ts";
import type { Vault } from "./vault.ts";

/** git refuses the first kind of name, and Deno cannot open one that is not UTF-8. */
export const UNUSABLE_NAME = /(?:^|\/)\.git(?:\/|$)|\ufffd/i;

/** Takes the snapshots of one session's working tree. */
export class WorkingTree {
  readonly #index: TreeIndex;
  /** Files that the repository tracks although they are ignored, while the index lacks them. */
  readonly #unlisted: Set<string>;
  readonly #turnstile = new Turnstile();

  /** `apart` are kolk's own files and folders, which may lie in the tree. */
  constructor(
    private readonly vault: Vault,
    private readonly root: string,
    private readonly setup: IgnoreSetup,
    private readonly apart: readonly string[] = [],
  ) {
    this.#index = new TreeIndex(vault, root, setup);
    this.#unlisted = new Set(setup.trackedThoughIgnored);
  }

  /** Saves the tree as it is now. */
  snapshot(): Promise<Baseline> {
    return this.#exclusively(() => this.#snapshot());
  }

  /** A snapshot that can be checked out elsewhere. The caller keeps pruning away from it. */
  saveWhole(setupNow: () => Promise<IgnoreSetup>): Promise<{ baseline: Baseline; tree: SavedTree }> {
    return this.#exclusively(async () => ({
      baseline: await this.#snapshot(),
      tree: await this.#index.saveTree(setupNow),
    }));
  }

  /** Saves what has changed since a snapshot, and tells what that is. */
  since(baseline: Baseline): Promise<CommandEffects> {
    // The Ctrl+C that ends a command must spare the record of what it did.
    return this.#exclusively(async () => effectsSince(baseline, await this.#scan(true), this.#disk()));
  }

  async close(): Promise<void> {
    this.#index.stop();
    await this.#exclusively(() => this.#index.close());
  }

  async #snapshot(): Promise<Baseline> {
    const scan = await this.#scan(false);
    const disk = this.#disk();
    const files = new Map<string, number>();
    const skipped: string[] = [];
    let bytes = 0;
    for (const path of [...scan.differing.keys(), ...scan.fresh]) {
      const info = disk.info(path);
      if (!info && UNUSABLE_NAME.test(path)) skipped.push(path);
      if (!info || info.isDirectory) continue;
      const isPlain = (info.isFile || info.isSymlink) && !UNUSABLE_NAME.test(path);
      if (isPlain && info.size <= LARGE_FILE && disk.canRead(path, info)) {
        files.set(path, permissionsOf(info));
        bytes += info.size;
      } else skipped.push(path);
    }
    if (bytes > SNAPSHOT_BYTES) {
      throw new KolkError(`the files that git does not ignore have over ${formatSize(SNAPSHOT_BYTES)}`);
    }
    const gone = [...scan.differing.keys()].filter((path) => !files.has(path));
    this.vault.objects.added += bytes;
    await this.#index.update(files, gone);
    for (const path of this.setup.trackedThoughIgnored) {
      if (files.has(path)) this.#unlisted.delete(path);
      else if (scan.differing.has(path)) this.#unlisted.add(path);
    }

    const isReshaped = gone.length > 0 || scan.fresh.some((path) => files.has(path));
    const outsiders = isReshaped ? this.#withoutOwn(await this.#index.outsiders()) : scan.outsiders;
    const stamped = (paths: readonly string[]): Map<string, string> =>
      new Map(paths.map((path) => [path, disk.stamp(path)]));
    const folders = outsiders.filter((path) => path.endsWith("/"));
    return {
      skipped: stamped(skipped),
      outsiders: stamped(outsiders),
      emptyFolders: new Set(folders.flatMap((folder) => disk.emptyTree(folder.slice(0, -1)) ?? [])),
      nested: scan.nested,
      gitState: stamped(this.setup.stateFiles.map((file) => relative(this.root, file))),
      at: Date.now(),
    };
  }

  async #scan(detached: boolean): Promise<Scan> {
    const { differing, fresh, nested, outsiders } = await this.#index.scan(detached);
    const all = new Set([...fresh, ...this.#unlisted]);
    return {
      differing,
      fresh: this.#withoutOwn([...all]),
      nested: this.#withoutOwn(nested),
      outsiders: this.#withoutOwn(outsiders),
    };
  }

  #withoutOwn(paths: string[]): string[] {
    const own = this.apart.filter((path) => isWithin(this.root, path));
    return own.length ? paths.filter((path) => !own.some((place) => isWithin(place, join(this.root, path)))) : paths;
  }

  #disk(): Disk {
    return new Disk(this.root, this.vault.objects);
  }

  /** One at a time, since they share an index. */
  #exclusively<T>(work: () => T | Promise<T>): Promise<T> {
    return this.#turnstile.pass(() => this.vault.using(work));
  }
}
