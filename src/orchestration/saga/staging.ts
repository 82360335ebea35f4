import { Buffer } from "node:buffer";
import { join } from "../../platform/paths.ts";
import { KolkError } from "../../protocol/errors.ts";
import { listed } from "../../protocol/text.ts";
import { type Change, idOf, unbrokenRuns, type Version } from "../../store/snapshots/change.ts";
import { transplant } from "./line_merge.ts";
import { type Blob, isSameBlob, type Repository } from "./repository.ts";

/** What a chapter did to files. */
export interface Work {
  /** In the order in which they happened. */
  changes: readonly Change[];
  /** Left out unless git tracks them. */
  byProducts: readonly string[];
  content(id: string): Uint8Array;
}

/** Undefined removes the path. */
type Entries = Map<string, Blob | undefined>;

const LINK = "120000";
const ENTANGLED = Symbol("entangled");

/** Puts a chapter's changes, and none of the user's, into an index of its own in the `scratch` folder. */
export class Staging {
  readonly index: string;
  #head = "";
  #before = new Map<string, Blob>();
  /** For files in which the user has staged work: that work on top of the chapter's. */
  #restaged: Entries = new Map();

  constructor(private readonly repository: Repository, private readonly work: Work, private readonly scratch: string) {
    this.index = join(scratch, "index");
  }

  /** The commit that the index was made from. */
  get head(): string {
    return this.#head;
  }

  /** Gives the paths that a commit would change. It throws where the two kinds of work cannot be told apart. */
  async prepare(): Promise<string[]> {
    const { repository, work: { changes, byProducts } } = this;
    this.#head = await repository.head();
    const [committed, staged, untracked] = await Promise.all([
      repository.filesOf(this.#head),
      repository.staged(),
      repository.untracked(),
    ]);
    const entries: Entries = new Map();
    const entangled: string[] = [];
    this.#before = committed;
    this.#restaged = new Map();
    for (const [path, ofPath] of Map.groupBy(changes, ({ path }) => path)) {
      const isNew = (untracked.has(path) || staged.has(path)) && !byProducts.includes(path);
      if (!committed.has(path) && !isNew) continue;
      const [inHead, inIndex] = [committed.get(path), staged.get(path)];
      const own = await this.#replay(ofPath, inHead);
      const both = isSameBlob(inHead, inIndex) ? own : await this.#replay(ofPath, inIndex);
      if (own === ENTANGLED || both === ENTANGLED) entangled.push(path);
      else if (!isSameBlob(own, inHead)) {
        entries.set(path, own);
        if (!isSameBlob(inHead, inIndex)) this.#restaged.set(path, both);
      }
    }
    if (entangled.length) {
      throw new KolkError(`Its changes cannot be told apart from your uncommitted work in ${listed(entangled)}.`);
    }
    await repository.run(["read-tree", this.#head], { index: this.index });
    await this.#update(entries, this.index);
    return [...entries.keys()];
  }

  /** After the commit, the user's index would otherwise hold its reversal. A git hook may have added to the commit. */
  async catchUp(): Promise<void> {
    const [after, staged] = await Promise.all([this.repository.filesOf("HEAD"), this.repository.staged()]);
    const plain = [...new Set([...this.#before.keys(), ...after.keys()])].filter((path) =>
      isSameBlob(this.#before.get(path), staged.get(path)) && !isSameBlob(this.#before.get(path), after.get(path))
    );
    await this.#update(new Map([...plain.map((path) => [path, after.get(path)] as const), ...this.#restaged]));
  }

  /** Makes one file's changes in another version of it. */
  async #replay(changes: readonly Change[], start: Blob | undefined): Promise<Blob | undefined | typeof ENTANGLED> {
    let blob = start;
    for (const { path, before, after } of unbrokenRuns(changes)) {
      if (before?.kind === "unsaved" || after?.kind === "unsaved") return ENTANGLED;
      const [from, to] = [await this.#store(path, before), await this.#store(path, after)];
      const id = blob?.id === from?.id || blob?.id === to?.id ? to?.id : await this.#merge(from, to, blob);
      if (id === ENTANGLED) return ENTANGLED;
      blob = id && to ? { id, mode: blob && from?.mode === to.mode ? blob.mode : to.mode } : undefined;
    }
    return blob;
  }

  async #merge(...blobs: (Blob | undefined)[]): Promise<string | typeof ENTANGLED> {
    const texts: string[] = [];
    const file = join(this.scratch, "content");
    for (const blob of blobs) {
      if (!blob || blob.mode === LINK) return ENTANGLED;
      await this.repository.run(["cat-file", "blob", blob.id], { to: file });
      // One character for each byte, so that any encoding comes through whole.
      texts.push(Buffer.from(Deno.readFileSync(file)).toString("latin1"));
    }
    const [base = "", changed = "", target = ""] = texts;
    const merged = base.includes("\0") ? undefined : transplant(base, changed, target);
    return merged === undefined ? ENTANGLED : await this.#hash(Buffer.from(merged, "latin1"), "--no-filters");
  }

  /** As `git add` would, so that line endings and filters are the repository's. */
  async #store(path: string, version: Version): Promise<Blob | undefined> {
    const id = idOf(version);
    if (!id) return undefined;
    const content = this.work.content(id);
    if (version?.kind !== "file") return { mode: LINK, id: await this.#hash(content, "--no-filters") };
    return { mode: version.mode & 0o100 ? "100755" : "100644", id: await this.#hash(content, `--path=${path}`) };
  }

  async #hash(content: Uint8Array, filters: string): Promise<string> {
    const from = join(this.scratch, "content");
    Deno.writeFileSync(from, content);
    return (await this.repository.run(["hash-object", "-w", "--stdin", filters], { from })).trim();
  }

  async #update(entries: Entries, index?: string): Promise<void> {
    const from = join(this.scratch, "entries");
    const removed = { mode: "0", id: "0".repeat(this.#head.length) };
    const lines = [...entries].map(([path, { mode, id } = removed]) => `${mode} ${id}\t${path}\0`);
    Deno.writeTextFileSync(from, lines.join(""));
    await this.repository.run(["update-index", "-z", "--index-info"], { from, index });
  }
}
