import { setImmediate } from "node:timers/promises";
import { gitPath } from "../../agent/undo/git_folder.ts";
import { isCache } from "../../agent/undo/project_scope.ts";
import type { ProjectSnapshots } from "../../agent/undo/project_snapshots.ts";
import { hasType } from "../../platform/file_stat.ts";
import type { Git, IsolatedGit } from "../../platform/git.ts";
import { join } from "../../platform/paths.ts";
import { byPath, type Change, inodeOf, same, UNSAVED, type Version } from "../../store/snapshots/change.ts";
import { foldersAbove } from "../../store/snapshots/live_files.ts";
import { writeContent } from "../../store/snapshots/rescue_folder.ts";
import { type Entry, entryAt, versionOf } from "../../store/snapshots/tree.ts";
import { makeRepository } from "./git_setup.ts";
import type { ProjectState } from "./seed.ts";

const FILES_BETWEEN_YIELDS = 200;

/** Copies the project into a folder, and finds changes there by snapshots, whatever the task does with git. */
export class WorktreeCheckout {
  /** The new dependency and build folders found by the last `changes` call. They are not merged. */
  generated: string[] = [];
  #start: Entry | undefined;
  #uncommitted: string | undefined;

  constructor(
    private readonly snapshots: ProjectSnapshots,
    private readonly seed: ProjectState,
    private readonly git: IsolatedGit,
  ) {}

  async populate(project: string, projectGit: Git): Promise<void> {
    const { seed, snapshots, snapshots: { store: { contents }, places: { root } } } = this;
    let count = 0;
    for (const [path, entry] of seed.copied) {
      const target = join(root, path);
      if (entry.children) Deno.mkdirSync(target);
      else if (hasType(entry, "link")) Deno.symlinkSync(new TextDecoder().decode(contents.get(entry.id)), target);
      else {
        writeContent(target, entry.id, contents);
        Deno.chmodSync(target, entry.mode & 0o7777);
      }
      if (++count % FILES_BETWEEN_YIELDS === 0) await setImmediate();
    }
    for (const path of seed.linked) if (!seed.copied.has(path)) Deno.symlinkSync(join(project, path), join(root, path));
    for (const [path, { children, mode }] of [...seed.copied].reverse()) {
      if (children) Deno.chmodSync(join(root, path), mode & 0o7777);
    }
    const like = { ...seed.tree, children: seed.tree.children?.filter(({ name }) => name !== ".git") };
    this.#uncommitted = await makeRepository(this.git, seed, projectGit);
    this.#start = (await snapshots.take({ like, isCopy: true })).root;
  }

  /** Returns the task's changes. A file that cannot be copied is marked `unsaved`, which blocks the merge. */
  async changes(): Promise<Change[]> {
    const { snapshots, seed: { linked } } = this;
    const { root: now } = await snapshots.take({ like: this.#start });
    const isOwn = ({ path }: Change): boolean =>
      ![path, ...foldersAbove(path)].some((place) => place === ".git" || linked.includes(place));
    const found = (await snapshots.compare(this.#start, now)).changes.filter(isOwn);
    const isGenerated = ({ before, after }: Change): boolean => !before && inodeOf(after) !== undefined;
    this.generated = found.filter(isGenerated).map(({ path }) => path).filter((path) => !isCache(path));
    const changes = new Map(found.filter((change) => !isGenerated(change)).map((change) => [change.path, change]));
    for (const change of changes.values()) {
      if (entryAt(now, `${change.path}/.git`)) changes.set(change.path, { ...change, after: UNSAVED });
    }
    await this.#preserveUncommittedWork(changes, now);
    return [...changes.values()].filter(({ path, before, after }) => !gitPath(`${path}/`) && !same(before, after))
      .sort(byPath);
  }

  /**
   * A task that checks out another commit drops the user's uncommitted work from its copy by accident. Its changes are
   * then computed from the merge base instead.
   */
  async #preserveUncommittedWork(changes: Map<string, Change>, now: Entry | undefined): Promise<void> {
    const { git, snapshots: { store: { contents } } } = this;
    const start = this.#uncommitted ?? this.seed.history?.head;
    const base = start && await git.mergeBase(start, "HEAD");
    if (!start || !base || base === start) return;
    const [inBase, paths = []] = await Promise.all([git.blobsOf(base), git.pathsBetween(base, start)]);
    for (const path of inBase ? paths : []) {
      const [id, after] = [inBase?.get(path), versionOf(entryAt(now, path))];
      const like = changes.get(path)?.before ?? after;
      const before: Version = !id ? null : like?.kind === "file" || like?.kind === "link" ? { ...like, id } : like;
      if (id && !contents.has(id) && !same(before, after)) {
        contents.put(await git.exec(["cat-file", "blob", id]));
      }
      changes.set(path, { path, before, after });
      for (const folder of foldersAbove(path)) if (!id && changes.get(folder)?.after === null) changes.delete(folder);
    }
  }
}
