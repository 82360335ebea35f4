import { accessSync, constants } from "node:fs";
import { hasType } from "../../platform/file_stat.ts";
import type { Git } from "../../platform/git.ts";
import { isWithin, join } from "../../platform/paths.ts";
import { KolkError } from "../../protocol/errors.ts";
import type { PolicyPaths } from "../../safety/policy.ts";
import { type Change, type Effects, isOfFile, same } from "../../store/snapshots/change.ts";
import { type ScanOptions, type Snapshot, TreeScanner } from "../../store/snapshots/scanner.ts";
import type { SnapshotStore } from "../../store/snapshots/snapshot_store.ts";
import { changeOf, differences, type Entry } from "../../store/snapshots/tree.ts";
import { succeeds } from "../../util/attempt.ts";
import { gitPath, separateGitState } from "./git_folder.ts";
import { GitIgnoreStatus } from "./git_ignore_status.ts";
import { isCache, ProjectScope } from "./project_scope.ts";

/** Takes and compares the snapshots of one project or worktree. */
export class ProjectSnapshots {
  readonly scope: ProjectScope;
  readonly #ignores: GitIgnoreStatus;
  readonly #scanner: TreeScanner;

  /** `exclude` is the user's setting. A worktree is `temporary`, so no later session starts from its tree. */
  constructor(
    readonly store: SnapshotStore,
    readonly places: PolicyPaths,
    git: Git,
    private readonly options: { exclude?: readonly string[]; temporary?: boolean; followMove?(): void } = {},
  ) {
    this.#ignores = new GitIgnoreStatus(places, git);
    this.scope = new ProjectScope(places, this.#ignores, options.exclude);
    this.#scanner = new TreeScanner(store, places, this.scope, options.temporary ? undefined : this.scope.key);
  }

  get progress(): string {
    return this.#scanner.progress;
  }

  async take(options?: ScanOptions): Promise<Snapshot> {
    this.options.followMove?.();
    const { root, home } = this.places;
    if (root !== home && isWithin(root, home)) throw new KolkError(`${root} contains your whole home folder`);
    const snapshot = await this.#scanner.scan(options);
    // A command can do no more to another user's private folder than kolk can.
    const isAtRisk = ({ path, entry }: Snapshot["unsaved"][number]): boolean =>
      !hasType(entry, "folder") || Deno.lstatSync(join(root, path)).uid === Deno.uid() ||
      succeeds(() => accessSync(join(root, path), constants.W_OK));
    return { ...snapshot, unsaved: snapshot.unsaved.filter(isAtRisk) };
  }

  async compare(before: Entry | undefined, after: Entry | undefined): Promise<Effects> {
    const { restored, ...git } = separateGitState(differences(before, after), this.store.contents);
    const changes = restored.map(changeOf).filter(({ before, after }) => !same(before, after));
    const spelled = (change: Change): string => isOfFile(change) ? change.path : `${change.path}/`;
    const ignored = await this.#ignores.among(changes.map(spelled));
    const isIgnored = (change: Change): boolean =>
      ignored.has(spelled(change)) || isCache(change.path) || gitPath(`${change.path}/`) !== undefined;
    return { ...git, changes: changes.map((change) => isIgnored(change) ? { ...change, ignored: true } : change) };
  }

  close(): Promise<void> {
    return this.#scanner.close();
  }
}
