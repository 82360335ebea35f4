import { ownPlaces } from "../../agent/undo/own_places.ts";
import { fileError, mayExist } from "../../platform/files.ts";
import type { Git, IgnoreSetup } from "../../platform/git.ts";
import type { Lock } from "../../platform/lock.ts";
import { isWithin, join, realPath, relative } from "../../platform/paths.ts";
import { Turnstile } from "../../platform/turnstile.ts";
import type { Workspace } from "../../platform/workspace.ts";
import { KolkError, messageOf } from "../../protocol/errors.ts";
import { oneLine } from "../../protocol/text.ts";
import type { Places } from "../../safety/policy.ts";
import type { Change } from "../../store/snapshots/change.ts";
import { Disk } from "../../store/snapshots/disk.ts";
import type { Vault } from "../../store/snapshots/vault.ts";
import { WorkingTree } from "../../store/snapshots/working_tree.ts";
import { Checkout } from "./checkout.ts";
import { dependencyFolders, pointsBack } from "./dependencies.ts";
import { land } from "./landing.ts";
import type { Landing } from "./landing_plan.ts";
import { makeTemplate, type Template } from "./repository.ts";
import { RunFolder, sweep } from "./run_folder.ts";
import { isInTree, type ProjectState, type Seed, whyIncomplete } from "./seed.ts";

export type { Landing, Seed };

export interface WorktreeParts {
  vault: Vault;
  /** Of the user's project. */
  places: Places;
  git: Git;
}

export interface Worktree {
  workspace: Workspace;
  /** The dependency folders that are linked in, relative to the root. */
  linked: string[];
  /** All that differs from its seed now. */
  changes(): Promise<Change[]>;
  /** What was made here and does not land, because git ignores it. Known after `changes` or `land`. */
  ignored(): string[];
  /** All or nothing. */
  land(): Promise<Landing>;
  /** Leaves the work for the user, and gives the path to name. */
  keep(): string;
  /** Spares one that is kept, and never throws. */
  remove(): Promise<void>;
}

/** What a run holds from its first seed to its end. */
interface Holdings {
  setup: IgnoreSetup;
  vaultLock: Lock;
  project: WorkingTree;
  folder: RunFolder;
  apart: string[];
  scratch: string;
}

const ENDED = "the run has ended";

/** The worktrees of one run. */
export class Worktrees {
  readonly #templates = new Map<string, Promise<Template>>();
  readonly #checkouts: Checkout[] = [];
  /** What must end before the run's folder can go. */
  readonly #pending: Promise<unknown>[] = [];
  /** The dependency folders that were found not to point back. */
  readonly #selfContained = new Set<string>();
  #holdings: Promise<Holdings> | undefined;
  #obstacle: Promise<string | undefined> | undefined;
  /** One that has not begun to look, so it is fresh enough for any caller. */
  #nextSeed: Promise<Seed> | undefined;
  /** So that neither a seed nor a landing sees half of a landing. */
  readonly #turnstile = new Turnstile();
  #closing: Promise<void> | undefined;

  constructor(private readonly parts: WorktreeParts) {}

  /** Why writers must take turns in the one tree, as a clause. */
  obstacle(): Promise<string | undefined> {
    return this.#obstacle ??= this.seed().then((seed) => "obstacle" in seed ? seed.obstacle : undefined);
  }

  /** Never throws: `open` says what went wrong. */
  seed(): Promise<Seed> {
    return this.#nextSeed ??= this.#turnstile.pass(() => {
      this.#nextSeed = undefined;
      return this.#look().catch((error) => ({ obstacle: clauseOf(error) }));
    });
  }

  /** `name` may be any text. */
  open(seed: Seed, name: string): Promise<Worktree> {
    const opening = this.#open(seed, name).catch((error) => {
      throw fileError("make a worktree", error);
    });
    this.#pending.push(opening);
    return opening;
  }

  /** Removes all that was not kept, and never throws. */
  close(): Promise<void> {
    return this.#closing ??= this.#close().catch(() => {});
  }

  async #look(): Promise<Seed> {
    const { vault, git, places: { root, cwd, home } } = this.parts;
    if (this.#closing) return { obstacle: ENDED };
    if (!mayExist(join(root, ".git"))) return { obstacle: "this is no git repository" };
    if (isWithin(root, home)) return { obstacle: "the repository holds your whole home folder" };
    const { project } = await this.#hold();
    const [{ baseline, tree }, history] = await Promise.all([
      project.saveWhole(() => git.ignoreSetup()),
      git.history(),
    ]);
    const linked = dependencyFolders(root, baseline);
    const obstacle = whyIncomplete(baseline, new Disk(root, vault.objects)) ?? this.#whyNotLinked(linked);
    if (obstacle) return { obstacle };
    if (!isInTree(relative(root, cwd), baseline)) {
      return { obstacle: "git ignores the folder that kolk was started in" };
    }
    return {
      tree,
      history,
      linked,
      cwd: relative(root, cwd),
      emptyFolders: [...baseline.emptyFolders],
      large: [...baseline.skipped.keys()],
    };
  }

  #whyNotLinked(linked: readonly string[]): string | undefined {
    for (const folder of linked.filter((path) => !this.#selfContained.has(path))) {
      if (pointsBack(this.parts.places.root, folder, linked)) {
        return `${oneLine(folder, 60)} points back into the project`;
      }
      this.#selfContained.add(folder);
    }
    return undefined;
  }

  #hold(): Promise<Holdings> {
    const { vault, git, places } = this.parts;
    return this.#holdings ??= git.ignoreSetup().then(async (setup) => {
      const parent = realPath(join(places.kolkHome, "worktrees"));
      const vaultLock = await vault.hold();
      try {
        const folder = new RunFolder(parent);
        const apart = [...ownPlaces(places), vault.folder, parent].map(realPath).filter((place) =>
          !isWithin(place, places.root)
        );
        const scratch = folder.make("merges");
        this.#pending.push(sweep(parent, Date.now()));
        return { setup, vaultLock, folder, apart, scratch, project: new WorkingTree(vault, places.root, setup, apart) };
      } catch (error) {
        vaultLock.release();
        throw fileError(`use ${parent}`, error);
      }
    });
  }

  async #open(seed: Seed, name: string): Promise<Worktree> {
    if ("obstacle" in seed) throw new KolkError(`Cannot make a worktree, because ${seed.obstacle}.`);
    if (this.#closing) throw new KolkError(`Cannot make a worktree, because ${ENDED}.`);
    const { vault, places } = this.parts;
    const { setup, folder, apart, scratch } = await this.#hold();
    const root = folder.make(name);
    const checkout = new Checkout(root, vault, setup);
    this.#checkouts.push(checkout);
    const remove = (): Promise<void> => {
      checkout.close();
      return folder.remove(root);
    };
    try {
      await checkout.fill(places.root, seed, this.#template(seed, folder));
    } catch (error) {
      await remove();
      throw error;
    }
    const landNow = async (): Promise<Landing> =>
      land(await checkout.changes(), { root: places.root, apart, vault, scratch });
    return {
      workspace: { root, cwd: join(root, seed.cwd), inRepository: true },
      linked: [...seed.linked],
      changes: () => checkout.changes(),
      ignored: () => checkout.ignored(),
      land: () => {
        // A seed that is asked for after this must have its work.
        this.#nextSeed = undefined;
        return this.#turnstile.pass(landNow);
      },
      keep: () => {
        folder.keep(root);
        return root;
      },
      remove,
    };
  }

  #template(seed: ProjectState, folder: RunFolder): Promise<Template> {
    const key = [seed.tree.id, seed.history?.head, seed.history?.branch].join(" ");
    const template = this.#templates.get(key) ?? makeTemplate(seed, this.parts.vault, folder.make("objects"));
    this.#templates.set(key, template);
    this.#pending.push(template.catch(() => this.#templates.delete(key)));
    return template;
  }

  async #close(): Promise<void> {
    await this.#turnstile.drained();
    while (this.#pending.length) await Promise.allSettled(this.#pending.splice(0));
    const holdings = await this.#holdings;
    if (!holdings) return;
    for (const checkout of this.#checkouts) checkout.close();
    await Promise.allSettled([holdings.project.close(), holdings.folder.close()]);
    holdings.vaultLock.release();
  }
}

function clauseOf(error: unknown): string {
  return oneLine(messageOf(error), 160).replace(/^Cannot/, "kolk cannot").replace(/\.(?: .*)?$/, "");
}
