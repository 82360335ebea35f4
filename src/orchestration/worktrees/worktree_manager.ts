import { type ChangeTracker, TurnChangeTracker } from "../../agent/undo/change_tracker.ts";
import { GitIgnoreStatus } from "../../agent/undo/git_ignore_status.ts";
import { ownPaths } from "../../agent/undo/project_scope.ts";
import type { UndoServices } from "../../agent/undo/services.ts";
import { fileError, mayExist } from "../../platform/files.ts";
import { type Git, IsolatedGit } from "../../platform/git.ts";
import type { Lock } from "../../platform/lock.ts";
import { isWithin, join, realPath, relative } from "../../platform/paths.ts";
import type { Workspace } from "../../platform/workspace.ts";
import { KolkError, messageOf } from "../../protocol/errors.ts";
import { writtenPaths } from "../../safety/shell/touched_paths.ts";
import type { Change } from "../../store/snapshots/change.ts";
import { tryOrUndefined } from "../../util/attempt.ts";
import { Mutex } from "../../util/mutex.ts";
import { oneLine } from "../../util/text.ts";
import { WorktreeCheckout } from "./checkout.ts";
import { dependencyFolders, pointsBack } from "./dependencies.ts";
import { mergeChanges, type MergeResult, type MergeTarget } from "./merge.ts";
import { RunFolder, sweep } from "./run_folder.ts";
import { entriesOf, type Seed, whyIncomplete } from "./seed.ts";

export interface WorktreeManagerDeps extends Pick<MergeTarget, "apply"> {
  undo: UndoServices;
  git: Git;
  beforeWork?(): Promise<void>;
}

export interface Worktree {
  workspace: Workspace;
  linked: string[];
  changes(): Promise<Change[]>;
  /** The new dependency and build folders, which are not merged. Known after `changes` or `merge`. */
  generated(): string[];
  tracker: ChangeTracker;
  /** Returns the real paths outside the worktree that a command visibly writes. */
  writtenOutside(command: string): string[];
  merge(): Promise<MergeResult>;
  /** Keeps the worktree for the user, and returns its path. */
  keep(): string;
  remove(): Promise<void>;
}

interface RunResources {
  storeLock: Lock;
  folder: RunFolder;
  protectedPaths: string[];
  scratch: string;
}

const ENDED = "the run has ended";

/** Creates, merges and removes the worktrees of one run. */
export class WorktreeManager {
  readonly #closers: (() => Promise<void>)[] = [];
  readonly #pending: Promise<unknown>[] = [];
  readonly #selfContained = new Set<string>();
  #resources: Promise<RunResources> | undefined;
  #obstacle: Promise<string | undefined> | undefined;
  /** A seed that has not started scanning yet, and so is fresh enough for any caller. */
  #nextSeed: Promise<Seed> | undefined;
  /** This keeps seeds and merges from seeing a half-finished merge. */
  readonly #mutex = new Mutex();
  #closing: Promise<void> | undefined;

  constructor(private readonly deps: WorktreeManagerDeps) {}

  /** Returns a clause that says why worktrees cannot be used, if they cannot. */
  obstacle(): Promise<string | undefined> {
    return this.#obstacle ??= this.seed().then((seed) => "obstacle" in seed ? seed.obstacle : undefined);
  }

  /** Never throws. `open` reports any error. */
  seed(): Promise<Seed> {
    return this.#nextSeed ??= this.#mutex.run(() => {
      this.#nextSeed = undefined;
      return this.#takeSeed().catch((error) => ({ obstacle: clauseOf(error) }));
    });
  }

  open(seed: Seed, name: string): Promise<Worktree> {
    const opening = this.#open(seed, name).catch((error) => {
      throw fileError("create a worktree", error);
    });
    this.#pending.push(opening);
    return opening;
  }

  /** Removes every worktree that was not kept. Never throws. */
  close(): Promise<void> {
    return this.#closing ??= this.#close().catch(() => {});
  }

  async #takeSeed(): Promise<Seed> {
    const { git, undo: { project, project: { places: { root, cwd, home } } } } = this.deps;
    if (this.#closing) return { obstacle: ENDED };
    if (!mayExist(join(root, ".git"))) return { obstacle: "this is not a git repository" };
    if (isWithin(root, home)) return { obstacle: "the repository contains your whole home folder" };
    await this.#acquire();
    const [{ root: tree, unsaved }, history] = await Promise.all([project.take(), git.history()]);
    if (!tree) return { obstacle: "the project folder no longer exists" };
    const entries = entriesOf(tree);
    const copied = new Map([...entries].filter(([, { id }]) => id));
    const files = [...copied].filter(([, { children }]) => !children).map(([path]) => path);
    const ignored = await new GitIgnoreStatus({ root }, git).among(files);
    const linked = dependencyFolders(root, entries, ignored);
    const obstacle = whyIncomplete(entries, unsaved) ?? this.#whyNotLinked(linked);
    if (obstacle) return { obstacle };
    if (cwd !== root && !copied.has(relative(root, cwd))) {
      return { obstacle: "kolk was started in a dependency or build folder" };
    }
    return { tree, copied, ignored, history, linked, cwd: relative(root, cwd) };
  }

  #whyNotLinked(linked: readonly string[]): string | undefined {
    for (const folder of linked.filter((path) => !this.#selfContained.has(path))) {
      if (pointsBack(this.deps.undo.project.places.root, folder, linked)) {
        return `${oneLine(folder, 60)} points back into the project`;
      }
      this.#selfContained.add(folder);
    }
    return undefined;
  }

  #acquire(): Promise<RunResources> {
    const { store, places } = this.deps.undo.project;
    return this.#resources ??= store.hold().then((storeLock) => {
      const parent = realPath(join(places.kolkHome, "worktrees"));
      try {
        const folder = new RunFolder(parent);
        const protectedPaths = [...ownPaths(places), store.folder, parent].map(realPath).filter((place) =>
          !isWithin(place, places.root)
        );
        const scratch = folder.make("merges");
        this.#pending.push(sweep(parent, Date.now()));
        return { storeLock, folder, protectedPaths, scratch };
      } catch (error) {
        storeLock.release();
        throw fileError(`use ${parent}`, error);
      }
    });
  }

  async #open(seed: Seed, name: string): Promise<Worktree> {
    if ("obstacle" in seed) throw new KolkError(`Cannot create a worktree because ${seed.obstacle}.`);
    if (this.#closing) throw new KolkError(`Cannot create a worktree because ${ENDED}.`);
    const { undo, undo: { project: { store, places: project } }, apply } = this.deps;
    const { folder, protectedPaths, scratch } = await this.#acquire();
    const root = folder.make(name);
    const places = { ...project, root, cwd: join(root, seed.cwd) };
    const { env } = project;
    const git = new IsolatedGit(root, env);
    const services = undo.inWorktree(places, git, root);
    const checkout = new WorktreeCheckout(services.project, seed, git);
    const close = async (): Promise<void> => {
      await services.project.close();
      tryOrUndefined(() => services.log.forget(root));
    };
    this.#closers.push(close);
    const remove = (): Promise<void> => {
      const removing = close().then(() => folder.remove(root));
      this.#pending.push(removing);
      return removing;
    };
    try {
      await this.deps.beforeWork?.();
      await checkout.populate(project.root, this.deps.git);
    } catch (error) {
      await remove();
      throw error;
    }
    const landNow = async (): Promise<MergeResult> =>
      mergeChanges(await checkout.changes(), { root: project.root, protectedPaths, store, scratch, env, apply });
    return {
      workspace: { root, cwd: places.cwd, inRepository: true },
      linked: [...seed.linked],
      changes: () => checkout.changes(),
      generated: () => checkout.generated,
      tracker: new TurnChangeTracker(root, { ...services, owns: (path) => isWithin(root, path) }),
      writtenOutside: (command) => writtenPaths(command, places).filter((path) => !isWithin(root, path)),
      merge: () => {
        // A seed requested from now on must include this work.
        this.#nextSeed = undefined;
        return this.#mutex.run(landNow);
      },
      keep: () => {
        folder.keep(root);
        return root;
      },
      remove,
    };
  }

  async #close(): Promise<void> {
    await this.#mutex.drained();
    while (this.#pending.length) await Promise.allSettled(this.#pending.splice(0));
    const resources = await this.#resources;
    if (!resources) return;
    await Promise.allSettled(this.#closers.map((close) => close()));
    await resources.folder.close().catch(() => {});
    resources.storeLock.release();
  }
}

function clauseOf(error: unknown): string {
  return oneLine(messageOf(error), 160).replace(/^Cannot/, "kolk cannot").replace(/\.(?: .*)?$/, "");
}
