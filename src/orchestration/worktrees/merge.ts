import type { Environment } from "../../platform/environment.ts";
import { IsolatedGit } from "../../platform/git.ts";
import { isWithin, join } from "../../platform/paths.ts";
import { byPath, type Change, FOLDER, same, type Version } from "../../store/snapshots/change.ts";
import { foldersAbove, LiveFiles } from "../../store/snapshots/live_files.ts";
import type { SnapshotStore } from "../../store/snapshots/snapshot_store.ts";

export interface MergeTarget {
  root: string;
  /** These are kolk's own paths, which a worktree's permissions cannot recognize inside the copy. */
  protectedPaths: readonly string[];
  store: SnapshotStore;
  scratch: string;
  env: Environment;
  /** Applies all of the changes or none, and returns the paths that blocked them. */
  apply(changes: Change[]): Promise<string[]>;
}

/** git rejects the first kind of name, and Deno cannot open a name that is not UTF-8. */
const UNUSABLE_NAME = /(?:^|\/)\.git(?:\/|$)|\ufffd/i;

export async function mergeChanges(changes: readonly Change[], destination: MergeTarget): Promise<MergeResult> {
  const { root, protectedPaths, store } = destination;
  const merges = await mergeSharedFiles(changes, destination);
  const disk = new LiveFiles(root, store);
  const plan = planMerge(changes, {
    at: (path) => disk.save(path),
    entries: (folder) => disk.entries(folder),
    isOffLimits: (path) =>
      UNUSABLE_NAME.test(path) || protectedPaths.some((place) => isWithin(place, join(root, path))),
    merged: (path, id) => merges.get(`${id} ${path}`),
  });
  if ("conflicts" in plan) return plan;
  const failed = await destination.apply(plan.changes);
  return failed.length ? { conflicts: failed.sort() } : plan;
}

/** Merges the files that both sides changed. Returns the clean results, keyed by the project's blob id and the path. */
async function mergeSharedFiles(
  changes: readonly Change[],
  destination: MergeTarget,
): Promise<Map<string, string>> {
  const disk = new LiveFiles(destination.root, destination.store);
  const merges = new Map<string, string>();
  for (const { path, before, after } of changes) {
    if (before?.kind !== "file" || after?.kind !== "file") continue;
    const now = disk.save(path);
    if (now?.kind !== "file" || mergeValue(before.id, now.id, after.id)) continue;
    const id = await mergeFile({ project: now.id, base: before.id, task: after.id }, destination);
    if (id) merges.set(`${now.id} ${path}`, id);
  }
  return merges;
}

async function mergeFile(
  ids: Record<"project" | "base" | "task", string>,
  { store: { contents }, scratch, env }: MergeTarget,
): Promise<string | undefined> {
  for (const [name, id] of Object.entries(ids)) await Deno.writeFile(join(scratch, name), contents.get(id));
  // This fails on conflicting lines and on binary files.
  const isClean = await new IsolatedGit(scratch, env).exec(["merge-file", "-q", "project", "base", "task"])
    .then(() => true, () => false);
  return isClean ? contents.put(await Deno.readFile(join(scratch, "project"))) : undefined;
}

/** The changes to apply, or the conflicts that block them all. `leftOut` lists ignored files that conflict. */
export type MergeResult = { changes: Change[]; leftOut: string[] } | { conflicts: string[] };

/** The project's state at the time of the merge. */
interface ProjectView {
  at(path: string): Version;
  entries(folder: string): string[];
  isOffLimits(path: string): boolean;
  merged(path: string, id: string): string | undefined;
}

const CONFLICT = "conflict";

function planMerge(changes: readonly Change[], target: ProjectView): MergeResult {
  const planned = new Map<string, Change>();
  const conflicts = new Set<string>();
  const leftOut: string[] = [];
  for (const change of changes) {
    const { path } = change;
    if (target.isOffLimits(path)) {
      conflicts.add(path);
      continue;
    }
    const before = target.at(path);
    const after = mergeVersion(change, before, target);
    // Tasks that run the same tests write the same logs and reports.
    if (after === CONFLICT && change.ignored) leftOut.push(path);
    else if (after === CONFLICT) conflicts.add(path);
    else if (!same(before, after)) planned.set(path, { ...change, before, after });
  }

  // The deepest paths come first, because a folder can be removed only after its contents.
  for (const { path, before, after } of [...planned.values()].sort((a, b) => b.path.length - a.path.length)) {
    if (before?.kind !== "folder" || target.entries(path).every((entry) => planned.get(entry)?.after === null)) {
      continue;
    }
    planned.delete(path);
    if (after) conflicts.add(path);
  }

  for (const { path } of [...planned.values()].filter(({ after }) => after)) {
    for (const folder of foldersAbove(path)) {
      const there = planned.get(folder)?.after ?? target.at(folder);
      if (!there) planned.set(folder, { path: folder, before: null, after: FOLDER });
      else if (there.kind !== "folder") conflicts.add(path);
    }
  }
  if (conflicts.size) return { conflicts: [...conflicts].sort() };
  return { changes: [...planned.values()].sort(byPath), leftOut };
}

function mergeVersion({ path, before, after }: Change, now: Version, target: ProjectView): Version | typeof CONFLICT {
  if (same(now, after)) return now;
  if ([before, after, now].some((version) => version?.kind === "unsaved")) return CONFLICT;
  if (same(now, before)) return after;
  if (now?.kind === "folder" && after?.kind === "folder") return now;
  // Both sides removed the folder, and one of them put a file in its place.
  if (before?.kind === "folder" && !(now && after)) return now ?? after;
  if (before?.kind !== "file" || after?.kind !== "file" || now?.kind !== "file") return CONFLICT;
  const id = mergeValue(before.id, now.id, after.id) ?? target.merged(path, now.id);
  const mode = mergeValue(before.mode, now.mode, after.mode);
  return id === undefined || mode === undefined ? CONFLICT : { kind: "file", id, mode };
}

/** Merges one value three ways. Returns undefined if the two sides changed it differently. */
function mergeValue<T>(base: T, one: T, other: T): T | undefined {
  if (one === base) return other;
  return other === base || other === one ? one : undefined;
}
