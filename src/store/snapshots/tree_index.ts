import { writeAtomically } from "../../platform/files.ts";
import type { IgnoreSetup } from "../../platform/git.ts";
import { type Lock, tryLock } from "../../platform/lock.ts";
import { join } from "../../platform/paths.ts";
import { probe } from "../../platform/probe.ts";
import { randomId } from "../../protocol/ids.ts";
import type { Version } from "./change.ts";
import { Disk } from "./disk.ts";
import { type GitRun, shortHash, type Vault } from "./vault.ts";

export interface Scan {
  /** The files that may differ from the index, as the index has them. */
  differing: Map<string, Version>;
  /** Files that are neither in the index nor ignored. */
  fresh: string[];
  /** The repositories inside this one. */
  nested: string[];
  /** All that the index lacks, ignored or not. A folder with no indexed file is one entry, and ends in a slash. */
  outsiders: string[];
}

/** All the files of an index, as a tree in the vault. */
export interface SavedTree {
  id: string;
  unusualModes: ReadonlyMap<string, number>;
}

const DIFFERENCE = /:(\d+) \d+ (\w+) \w+ \w+\0([^\0]+)\0/g;
const ENTRY = /(\d+) (\w+) \d\t([^\0]+)\0/g;
/** A first snapshot of a large tree keeps its progress in steps of this many files. */
const BATCH = 5000;

/** One session's own git index of a working tree: what each file held at the last snapshot. */
export class TreeIndex {
  readonly #index: string;
  readonly #published: string;
  readonly #lock: Lock | undefined;
  readonly #umask = Deno.umask();
  readonly #abort = new AbortController();
  /** git keeps only whether a file is executable, and a private file must come back private. */
  #unusualModes = new Map<string, number>();
  #isAhead = false;

  constructor(private readonly vault: Vault, private readonly root: string, private readonly setup: IgnoreSetup) {
    const own = join(vault.live, randomId(12));
    this.#lock = tryLock(`${own}.held`);
    this.#index = `${own}.index`;
    this.#published = join(vault.trees, shortHash(`${this.#umask} ${root}`));
    // Without a last index, the first snapshot makes one.
    probe(() => {
      this.#unusualModes = new Map(JSON.parse(Deno.readTextFileSync(`${this.#published}.modes`)));
      copyWithTime(`${this.#published}.index`, this.#index);
    });
  }

  async scan(detached: boolean): Promise<Scan> {
    const [raw, others, outsiders] = await Promise.all([
      this.#git(["diff-files", "--raw", "-z", "--ignore-submodules"], { detached }),
      this.#list(["--others", ...this.#excludes()], detached),
      this.outsiders(detached),
    ]);
    const { fresh = [], nested = [] } = Object.groupBy(others, (path) => path.endsWith("/") ? "nested" : "fresh");
    const entries = [...raw.matchAll(DIFFERENCE), ...await this.#behindLoops(fresh)];
    const differing = new Map(entries.map(([, mode, id = "", path = ""]): [string, Version] => {
      const permissions = this.#unusualModes.get(path) ?? this.#usualMode(mode === "100755");
      return [path, mode === "120000" ? { kind: "link", id } : { kind: "file", id, mode: permissions }];
    }));
    return { differing, fresh, nested, outsiders };
  }

  outsiders(detached = false): Promise<string[]> {
    return this.#list(["--others", "--directory"], detached);
  }

  /** Saves these files, each given with its mode, and forgets the `gone`. */
  async update(files: ReadonlyMap<string, number>, gone: readonly string[]): Promise<void> {
    if (gone.length) await this.#change(["--force-remove"], gone);
    for (const path of gone) this.#unusualModes.delete(path);
    for (const [path, mode] of files) {
      if (mode === this.#usualMode(Boolean(mode & 0o100))) this.#unusualModes.delete(path);
      else this.#unusualModes.set(path, mode);
    }
    const paths = [...files.keys()];
    while (paths.length) await this.#change(["--add", "--remove", "--replace"], paths.splice(0, BATCH));
  }

  /** Leaves out what has become ignored since it was saved, as a secret may have, unless git tracks it. */
  async saveTree(setupNow: () => Promise<IgnoreSetup>): Promise<SavedTree> {
    const write = async (): Promise<string> => (await this.#git(["write-tree"])).trim();
    const [id, ignored] = await Promise.all([
      write(),
      this.#list(["--cached", "--ignored", ...this.#excludes()], false),
    ]);
    const untracked = (
      setup: IgnoreSetup,
    ): string[] => [...new Set(ignored).difference(new Set(setup.trackedThoughIgnored))];
    const stale = untracked(this.setup).length ? untracked(await setupNow()) : [];
    await this.update(new Map(), stale);
    return { id: stale.length ? await write() : id, unusualModes: new Map(this.#unusualModes) };
  }

  /** Fills an empty root with a saved tree. */
  async checkOut({ id, unusualModes }: SavedTree): Promise<void> {
    await this.#git(["read-tree", "--reset", "-u", id]);
    this.#unusualModes = new Map(unusualModes);
    const disk = new Disk(this.root, this.vault.objects);
    const files = [...unusualModes].filter(([path]) => disk.info(path)?.isFile);
    for (const [path, mode] of files) await Deno.chmod(join(this.root, path), mode);
    if (files.length) await this.#git(["update-index", "-q", "--refresh"]);
  }

  copyTo(file: string): void {
    copyWithTime(this.#index, file);
  }

  /** Ends the git that is running, and whatever would come after it. */
  stop(): void {
    this.#abort.abort();
  }

  /** Leaves the index for the next session in this tree. */
  close(): void {
    if (this.#isAhead) {
      writeAtomically(`${this.#published}.modes`, JSON.stringify([...this.#unusualModes]));
      Deno.renameSync(this.#index, `${this.#published}.index`);
    } else {
      const now = new Date();
      probe(() => Deno.utimeSync(`${this.#published}.modes`, now, now));
    }
    for (const file of [this.#index, this.#index.replace(/index$/, "held")]) probe(() => Deno.removeSync(file));
    this.#lock?.release();
  }

  /** git does not report the files of a folder whose place a link to itself has taken. */
  async #behindLoops(fresh: readonly string[]): Promise<RegExpExecArray[]> {
    const loops = fresh.filter((path) => isLinkLoop(join(this.root, path)));
    if (!loops.length) return [];
    return [...(await this.#git(["--literal-pathspecs", "ls-files", "--stage", "-z", "--", ...loops])).matchAll(ENTRY)];
  }

  async #change(options: string[], paths: readonly string[]): Promise<void> {
    await this.#git(["update-index", ...options, "-z", "--stdin"], { input: `${paths.join("\0")}\0` });
    this.#isAhead = true;
  }

  #excludes(): string[] {
    return [...this.setup.excludeFiles.map((file) => `--exclude-from=${file}`), "--exclude-per-directory=.gitignore"];
  }

  async #list(options: string[], detached: boolean): Promise<string[]> {
    return (await this.#git(["ls-files", "-z", ...options], { detached })).split("\0").filter(Boolean);
  }

  #git(args: string[], how: Pick<GitRun, "input" | "detached"> = {}): Promise<string> {
    const settings = this.setup.settings.flatMap((setting) => ["-c", setting]);
    const run = { index: this.#index, tree: this.root, ...how, signal: this.#abort.signal };
    return this.vault.git([...settings, ...args], run);
  }

  #usualMode(executable: boolean): number {
    return (executable ? 0o777 : 0o666) & ~this.#umask;
  }
}

/** By the time of its index, git knows which files may have changed again within the same second. */
function copyWithTime(from: string, to: string): void {
  const time = Deno.statSync(from).mtime ?? new Date(0);
  Deno.copyFileSync(from, to);
  Deno.utimeSync(to, time, time);
}

function isLinkLoop(path: string): boolean {
  try {
    Deno.statSync(path);
    return false;
  } catch (error) {
    return error instanceof Deno.errors.FilesystemLoop;
  }
}
