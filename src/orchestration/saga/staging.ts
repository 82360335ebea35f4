import { Buffer } from "node:buffer";
import { join } from "../../platform/paths.ts";
import { KolkError } from "../../protocol/errors.ts";
import { type Change, idOf, isOfFile, unbrokenRuns, type Version } from "../../store/snapshots/change.ts";
import { tryOrUndefined } from "../../util/attempt.ts";
import { listed } from "../../util/text.ts";
import { BlobBatch, type Content } from "./blob_batch.ts";
import { mergeLines } from "./line_merge.ts";
import type { PendingCommit } from "./progress.ts";
import { type Blob, isSameBlob, type SagaRepository } from "./repository.ts";

export interface ChapterWork {
  changes: readonly Change[];
  /** The files that the check generated. They are left out unless git tracks them. */
  artifacts: readonly string[];
  content(id: string): Iterable<Uint8Array>;
}

/** A merged blob has `text` instead of an id until it is stored. */
type MergedBlob = Blob & { text?: string };
type Step = Record<"from" | "to", Blob | undefined>;

interface StagedFile {
  path: string;
  inHead: Blob | undefined;
  inIndex: Blob | undefined;
  runs: Change[];
}

const LINK = "120000";
const CONFLICT = Symbol("entangled");

/** Stages a chapter's changes, without the user's, in a separate index in the `scratch` folder. */
export class CommitStager {
  readonly index: string;
  readonly #blobs: BlobBatch;

  constructor(private readonly repository: SagaRepository, scratch: string) {
    this.index = join(scratch, "index");
    this.#blobs = new BlobBatch(repository, scratch);
  }

  /** Returns undefined if nothing would change. Throws if the chapter's changes overlap the user's. */
  async prepare(work: ChapterWork): Promise<PendingCommit | undefined> {
    const parent = await this.repository.head();
    const files = await this.#filesOf(work, parent);
    const steps = await this.#stepsOf(files, work);
    const texts = await this.#blobs.read(new Set(files.flatMap((file) => idsToMerge(file, steps.get(file) ?? []))));
    const conflicting: string[] = [];
    const results = files.flatMap((file) => {
      const replayed = (start: Blob | undefined): ReturnType<typeof replay> => replay(steps.get(file), start, texts);
      const own = replayed(file.inHead);
      const both = isSameBlob(file.inHead, file.inIndex) ? own : replayed(file.inIndex);
      if (own !== CONFLICT && both !== CONFLICT) return isSameBlob(own, file.inHead) ? [] : [{ ...file, own, both }];
      conflicting.push(file.path);
      return [];
    });
    if (conflicting.length) {
      throw new KolkError(
        `The changes cannot be separated from your uncommitted work in ${listed(conflicting)}.`,
      );
    }
    if (!results.length) return undefined;
    await this.#storeMerged(results.flatMap(({ own, both }) => [own ?? [], both ?? []].flat()));
    await this.load(parent);
    await this.#update(results.map(({ path, own }) => [path, own]), this.index);
    const tree = (await this.repository.run(["write-tree"], { index: this.index })).trim();
    const restaged = results.filter(({ inHead, inIndex }) => !isSameBlob(inHead, inIndex))
      .map(({ path, inIndex, both }) => ({ path, from: inIndex, to: both && { id: both.id, mode: both.mode } }));
    return { parent, tree, restaged };
  }

  /**
   * Loads a commit into the index. It starts from a copy of the user's index, so that git need not reread every file.
   */
  async load(commit: string): Promise<void> {
    const users = join(await this.repository.folder(), "index");
    tryOrUndefined(() => {
      const { atime, mtime } = Deno.statSync(users);
      Deno.copyFileSync(users, this.index);
      // git compares the index's mtime with its entries to detect racily clean files.
      Deno.utimeSync(this.index, atime ?? 0, mtime ?? 0);
    });
    await this.repository.run(["read-tree", "--reset", commit], { index: this.index });
  }

  /**
   * Updates the user's index, which would otherwise stage the commit's reversal. Only entries unchanged since before
   * the commit are updated, so this is safe to repeat after a crash. A git hook may have added to the commit.
   */
  async syncUserIndex({ parent, restaged }: PendingCommit): Promise<void> {
    const { repository } = this;
    const [before, after, staged] = await Promise.all([
      repository.filesOf(parent),
      repository.filesOf("HEAD"),
      repository.staged(),
    ]);
    const plain = [...new Set([...before.keys(), ...after.keys()])]
      .map((path) => ({ path, from: before.get(path), to: after.get(path) }));
    const due = [...plain, ...restaged]
      .filter(({ path, from, to }) => isSameBlob(from, staged.get(path)) && !isSameBlob(from, to));
    if (due.length) await this.#update(due.map(({ path, to }) => [path, to]));
  }

  /** Keeps only what `git add` would stage, so not ignored files, nested repositories or `.git` itself. */
  async #filesOf({ changes, artifacts }: ChapterWork, head: string): Promise<StagedFile[]> {
    const { repository } = this;
    const [committed, staged, untracked] = await Promise.all([
      repository.filesOf(head),
      repository.staged(),
      repository.untracked(),
    ]);
    const leftOut = new Set(artifacts);
    return [...Map.groupBy(changes.filter(isOfFile), ({ path }) => path)]
      .filter(([path]) => committed.has(path) || ((untracked.has(path) || staged.has(path)) && !leftOut.has(path)))
      .map(([path, all]) => ({
        path,
        inHead: committed.get(path),
        inIndex: staged.get(path),
        runs: unbrokenRuns(all),
      }));
  }

  /** Stores each version as `git add` would. A file with a version that was not saved gets no steps. */
  async #stepsOf(files: StagedFile[], work: ChapterWork): Promise<Map<StagedFile, Step[]>> {
    const saved = files.filter(({ runs }) =>
      runs.every(({ before, after }) => before?.kind !== "unsaved" && after?.kind !== "unsaved")
    );
    const contents = new Map<string, Content>();
    for (const { path, inHead, runs } of saved) {
      for (const version of runs.flatMap(({ before, after }) => [before, after])) {
        const id = idOf(version);
        if (!id || id === inHead?.id) continue;
        contents.set(id + path, { path: version?.kind === "file" ? path : undefined, pieces: () => work.content(id) });
      }
    }
    const ids = await this.#blobs.store([...contents.values()]);
    const blobOf = (path: string, version: Version): Blob | undefined => {
      const id = idOf(version);
      const content = contents.get(id + path);
      const mode = version?.kind !== "file" ? LINK : version.mode & 0o100 ? "100755" : "100644";
      return id ? { mode, id: content && ids.get(content) || id } : undefined;
    };
    return new Map(saved.map((file) => [
      file,
      file.runs.map(({ path, before, after }) => ({ from: blobOf(path, before), to: blobOf(path, after) })),
    ]));
  }

  async #storeMerged(drafts: MergedBlob[]): Promise<void> {
    const merged = [...new Set(drafts)].filter(({ id }) => !id)
      .map((draft) => ({ draft, pieces: () => [Buffer.from(draft.text ?? "", "latin1")] }));
    if (!merged.length) return;
    const ids = await this.#blobs.store(merged);
    for (const content of merged) content.draft.id = ids.get(content) ?? "";
  }

  /** An undefined blob removes the path. */
  async #update(entries: [string, Blob | undefined][], index?: string): Promise<void> {
    const removed = { mode: "0", id: "0".repeat((await this.repository.head()).length) };
    const from = this.#blobs.list(entries.map(([path, { mode, id } = removed]) => `${mode} ${id}\t${path}`));
    await this.repository.run(["update-index", "-z", "--index-info"], { from, index });
  }
}

/** No merge is needed if the file's only step starts from the version that git has. */
function idsToMerge({ inHead, inIndex }: StagedFile, steps: Step[]): string[] {
  const isPlain = steps.every(({ from, to }) =>
    steps.length === 1 && [inHead, inIndex].every((blob) => blob?.id === from?.id || blob?.id === to?.id)
  );
  const blobs = isPlain ? [] : [inHead, inIndex, ...steps.flatMap(({ from, to }) => [from, to])];
  return blobs.flatMap((blob) => blob?.mode.startsWith("100") ? blob.id : []);
}

/** Applies one file's changes to another version of that file. */
function replay(
  steps: Step[] | undefined,
  start: Blob | undefined,
  texts: ReadonlyMap<string, string>,
): MergedBlob | undefined | typeof CONFLICT {
  if (!steps) return CONFLICT;
  let blob: MergedBlob | undefined = start;
  for (const { from, to } of steps) {
    const mode: string = blob && from?.mode === to?.mode ? blob.mode : to?.mode ?? "";
    const [base, changed, target]: (string | undefined)[] = [from, to, blob]
      .map((one?: MergedBlob) => one && (one.text ?? texts.get(one.id)));
    if (blob?.id === from?.id || blob?.id === to?.id || (target !== undefined && [base, changed].includes(target))) {
      blob = to && { id: to.id, mode };
      continue;
    }
    if (base === undefined || changed === undefined || target === undefined || base.includes("\0")) return CONFLICT;
    const text = mergeLines(base, changed, target);
    if (text === undefined) return CONFLICT;
    blob = { id: "", mode, text };
  }
  return blob;
}
