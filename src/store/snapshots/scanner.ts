import { setImmediate } from "node:timers/promises";
import { freeDisk } from "../../platform/disk_space.ts";
import { ON_WINDOWS } from "../../platform/environment.ts";
import { type FileStat, hasType, StatReader } from "../../platform/file_stat.ts";
import { mayExist } from "../../platform/files.ts";
import { KolkError } from "../../protocol/errors.ts";
import { tryOrUndefined } from "../../util/attempt.ts";
import { Mutex } from "../../util/mutex.ts";
import { formatSize } from "../../util/text.ts";
import { CHUNK_BYTES } from "./contents.ts";
import type { TreeLimits } from "./limits.ts";
import type { SnapshotStore } from "./snapshot_store.ts";
import { childPath, type Entry, entryOf, loadTree, saveTree } from "./tree.ts";

/** What a snapshot includes. Paths are relative to its root. */
export interface Scope {
  limits: TreeLimits;
  /** Hidden paths are not even listed in the snapshot. */
  hides(path: string): boolean;
  excludesFile(path: string): boolean;
  /** `has` tests whether the folder contains an entry of that name. */
  excludesFolder(path: string, inode: number, has: (name: string) => boolean): boolean | Promise<boolean>;
}

export interface Snapshot {
  root: Entry | undefined;
  id: string | undefined;
  /** The paths in scope that could not be saved. */
  unsaved: { path: string; entry: Entry }[];
}

export interface ScanOptions {
  /** Folders stay saved or excluded as they are in this earlier snapshot, so that the two are comparable. */
  like?: Entry | undefined;
  /** The files are known to be copies of the ones in `like`, and need not be read. */
  isCopy?: boolean;
  /** Overrides the scope's byte limit. */
  maxBytes?: number;
}

interface Scan {
  isCopy: boolean;
  startedAt: number;
  yieldAt: number;
  entries: number;
  bytes: number;
  unread: { path: string; entry: Entry }[];
  unsaved: Snapshot["unsaved"];
}

/** How long a scan may block the event loop. */
const SLICE_MS = 15;
const NO_STATUS: FileStat = { mode: 0, size: 0, inode: 0, mtime: 0, ctime: 0 };

/** Takes snapshots of one folder, reading only the entries whose status changed since the last snapshot. */
export class TreeScanner {
  progress = "";
  readonly #reader = new StatReader();
  readonly #turnstile = new Mutex();
  #latest: { root: Entry | undefined; id: string | undefined; generation: string } | undefined;
  #isClosed = false;

  /** A later scanner with the same `key` starts from this one's latest tree. */
  constructor(
    private readonly store: SnapshotStore,
    private readonly folder: { readonly root: string },
    private readonly scope: Scope,
    private readonly key?: string,
  ) {}

  /** The caller must block pruning until it has recorded what it needs from the snapshot. */
  scan(options: ScanOptions = {}): Promise<Snapshot> {
    return this.#turnstile.run(() => this.store.saving(() => this.#scan(options)));
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await this.#turnstile.drained();
    this.#reader.close();
  }

  async #scan({ like, isCopy = false, maxBytes = this.scope.limits.bytes }: ScanOptions): Promise<Snapshot> {
    const { store, key } = this;
    const { generation } = store.pruneState;
    const latest = this.#latest?.generation === generation ? this.#latest : undefined;
    const previous = isCopy ? like : latest ? latest.root : this.#loadLatest();
    const now = Date.now();
    const scan: Scan = {
      isCopy,
      startedAt: now,
      yieldAt: now + SLICE_MS,
      entries: 0,
      bytes: 0,
      unread: [],
      unsaved: [],
    };
    const [status] = this.#reader.inFolder(this.folder.root, ["."]);
    const root = typeof status === "object" ? await this.#folder(scan, "", "", status, previous, like) : undefined;
    await this.#saveFiles(scan, maxBytes);
    const id = root === latest?.root ? latest?.id : root && saveTree(root, store.contents);
    store.contents.flush();
    if (key && id && id !== latest?.id) store.setLatestTree({ project: key, tree: id, usedAt: now });
    this.#latest = { root, id, generation };
    return { root, id, unsaved: scan.unsaved };
  }

  #loadLatest(): Entry | undefined {
    const latest = this.store.latestTrees().find(({ project }) => project === this.key);
    return latest && tryOrUndefined(() => loadTree(latest.tree, this.store.contents));
  }

  async #folder(
    scan: Scan,
    path: string,
    name: string,
    status: FileStat,
    previous: Entry | undefined,
    like: Entry | undefined,
  ): Promise<Entry> {
    const absolute = `${this.folder.root}/${path}`;
    const isSame = !scan.isCopy && isFresh(previous, status);
    // FAT on Windows does not update a folder's times.
    const known = isSame && !ON_WINDOWS ? previous?.children : undefined;
    const list = (): string[] | undefined => known?.map(({ name }) => name) ?? this.#list(path);
    const wasExcluded = previous?.state === "excluded";
    const listed = wasExcluded ? undefined : list();
    const has = (child: string): boolean => listed?.includes(child) ?? mayExist(`${absolute}/${child}`);
    const isExcluded = path !== "" && !like?.children &&
      ((like?.state === "excluded" && like.inode === status.inode) ||
        await this.scope.excludesFolder(path, status.inode, has));
    if (isExcluded) return wasExcluded && isSame ? previous : entryOf(name, status, "excluded");

    const names = wasExcluded ? list() : listed;
    if (!names) return unsavedEntry(scan, path, entryOf(name, status, "unreadable"));
    this.#count(scan, names.length);
    if (Date.now() > scan.yieldAt) await this.#yield(scan, `${scan.entries} files found`);

    const earlier = known ? undefined : byName(previous);
    const alike = like === previous ? undefined : byName(like);
    const statuses = this.#reader.inFolder(absolute, names);
    const children: Entry[] = [];
    let isReused = known !== undefined;
    for (let index = 0; index < names.length; index++) {
      const [child = "", now = "missing"] = [names[index], statuses[index]];
      const old = known ? known[index] : earlier?.get(child);
      const entry = typeof now === "object" && hasType(now, "folder")
        ? await this.#folder(scan, childPath(path, child), child, now, old, alike ? alike.get(child) : old)
        : now === "missing"
        ? undefined
        : this.#file(scan, path, child, now === "unreadable" ? undefined : now, old);
      if (entry) children.push(entry);
      isReused &&= entry === old;
    }
    return isReused && previous ? previous : entryOf(name, settled(status, scan), "saved", children);
  }

  /** Sockets, pipes and devices hold no content, and are left out. */
  #file(scan: Scan, folder: string, name: string, status?: FileStat, previous?: Entry): Entry | undefined {
    if (status && previous?.state === "saved" && !scan.isCopy && isFresh(previous, status)) {
      scan.bytes += status.size;
      return previous;
    }
    if (status && !hasType(status, "file") && !hasType(status, "link")) return undefined;
    const path = childPath(folder, name);
    if (this.scope.excludesFile(path)) {
      const now = status ?? NO_STATUS;
      return previous?.state === "excluded" && isFresh(previous, now) ? previous : entryOf(name, now, "excluded");
    }
    if (!status) return unsavedEntry(scan, path, entryOf(name, NO_STATUS, "unreadable"));
    const entry = entryOf(name, settled(status, scan), "saved");
    if (scan.isCopy && previous?.id && !previous.children) entry.id = previous.id;
    else scan.unread.push({ path, entry });
    return entry;
  }

  /** If space is short, the smallest files go first, so that one huge file cannot crowd out the sources. */
  async #saveFiles(scan: Scan, maxBytes: number): Promise<void> {
    const { contents, folder } = this.store;
    const wanted = scan.unread.reduce((bytes, { entry }) => bytes + entry.size, 0);
    const free = wanted > CHUNK_BYTES ? freeDisk(folder) ?? Infinity : Infinity;
    let room = Math.min(maxBytes - scan.bytes, free / 2);
    if (wanted > room) scan.unread.sort((a, b) => a.entry.size - b.entry.size);
    const [total, roomAtStart] = [formatSize(Math.min(wanted, room)), room];
    for (const { path, entry } of scan.unread) {
      const absolute = `${this.folder.root}/${path}`;
      const fits = entry.size <= Math.max(room, 0);
      if (fits && hasType(entry, "link")) {
        const target = tryOrUndefined(() => Deno.readLinkSync(absolute));
        if (target !== undefined) entry.id = contents.queue(new TextEncoder().encode(target));
      } else if (fits) {
        const saving = contents.queueFile(absolute, entry.size);
        for (let step = saving.next(), done = roomAtStart - room;; step = saving.next(), done += CHUNK_BYTES) {
          if (Date.now() > scan.yieldAt) await this.#yield(scan, `${formatSize(done)} of ${total}`);
          if (!step.done) continue;
          entry.id = step.value ?? "";
          break;
        }
      }
      if (entry.id) room -= entry.size;
      else {
        entry.state = fits ? "unreadable" : "too large";
        if (mayExist(absolute)) scan.unsaved.push({ path, entry });
      }
    }
  }

  #list(path: string): string[] | undefined {
    const names = tryOrUndefined(() => Array.from(Deno.readDirSync(`${this.folder.root}/${path}`), ({ name }) => name));
    return names?.filter((name) => !this.scope.hides(childPath(path, name))).sort();
  }

  #count(scan: Scan, entries: number): void {
    const limit = this.scope.limits.entries;
    if ((scan.entries += entries) > limit) throw new KolkError(`${this.folder.root} contains more than ${limit} files`);
  }

  async #yield(scan: Scan, progress: string): Promise<void> {
    this.progress = progress;
    await setImmediate();
    if (this.#isClosed) throw new KolkError("the session has ended");
    scan.yieldAt = Date.now() + SLICE_MS;
  }
}

function isFresh(entry: Entry | undefined, { ctime, mtime, size, inode, mode }: FileStat): boolean {
  return entry !== undefined && entry.ctime === ctime && entry.mtime === mtime && entry.size === size &&
    entry.inode === inode && entry.mode === mode;
}

/**
 * A file modified within the last tick of the file system's clock can change again without a new status. It gets an
 * impossible ctime, so that the next scan reads it again.
 */
function settled(status: FileStat, { startedAt }: Scan): FileStat {
  const tick = status.ctime % 1000 === 0 ? 2000 : 20;
  return status.ctime < startedAt - tick ? status : { ...status, ctime: -1 };
}

function byName(folder: Entry | undefined): Map<string, Entry> {
  return new Map(folder?.children?.map((child) => [child.name, child]));
}

function unsavedEntry(scan: Scan, path: string, entry: Entry): Entry {
  scan.unsaved.push({ path, entry });
  return entry;
}
