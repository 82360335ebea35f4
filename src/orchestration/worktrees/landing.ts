import type { Environment } from "../../platform/environment.ts";
import { gitOutput } from "../../platform/git.ts";
import { isWithin, join } from "../../platform/paths.ts";
import type { Change } from "../../store/snapshots/change.ts";
import { LiveFiles } from "../../store/snapshots/live_files.ts";
import type { SnapshotStore } from "../../store/snapshots/snapshot_store.ts";
import { changedOne, type Landing, planLanding } from "./landing_plan.ts";

export interface Destination {
  root: string;
  /** kolk's own places, which a worktree's permissions could not know by their path there. */
  apart: readonly string[];
  store: SnapshotStore;
  /** An empty folder to merge in. */
  scratch: string;
  env: Environment;
  /** Makes all of the changes or none, and gives the paths that stopped them. */
  apply(changes: Change[]): Promise<string[]>;
}

/** git refuses the first kind of name, and Deno cannot open one that is not UTF-8. */
const UNUSABLE_NAME = /(?:^|\/)\.git(?:\/|$)|\ufffd/i;

/** Applies all of the changes to the project, or none. */
export async function land(changes: readonly Change[], destination: Destination): Promise<Landing> {
  const { root, apart, store } = destination;
  const merges = await mergeAll(changes, destination);
  const disk = new LiveFiles(root, store);
  const plan = planLanding(changes, {
    at: (path) => disk.save(path),
    entries: (folder) => disk.entries(folder),
    isOffLimits: (path) => UNUSABLE_NAME.test(path) || apart.some((place) => isWithin(place, join(root, path))),
    merged: (path, id) => merges.get(`${id} ${path}`),
  });
  if ("conflicts" in plan) return plan;
  const failed = await destination.apply(plan.changes);
  return failed.length ? { conflicts: failed.sort() } : plan;
}

/** The clean merges of the files that both sides changed, by the project's id and the path. */
async function mergeAll(changes: readonly Change[], destination: Destination): Promise<Map<string, string>> {
  const disk = new LiveFiles(destination.root, destination.store);
  const merges = new Map<string, string>();
  for (const { path, before, after } of changes) {
    if (before?.kind !== "file" || after?.kind !== "file") continue;
    const now = disk.save(path);
    if (now?.kind !== "file" || changedOne(before.id, now.id, after.id)) continue;
    const id = await merge({ project: now.id, base: before.id, task: after.id }, destination);
    if (id) merges.set(`${now.id} ${path}`, id);
  }
  return merges;
}

async function merge(
  ids: Record<"project" | "base" | "task", string>,
  { store: { contents }, scratch, env }: Destination,
): Promise<string | undefined> {
  for (const [name, id] of Object.entries(ids)) await Deno.writeFile(join(scratch, name), contents.get(id));
  // It fails for lines that clash, and for a binary file.
  const isClean = await gitOutput(["merge-file", "-q", "project", "base", "task"], { cwd: scratch, env })
    .then(() => true, () => false);
  return isClean ? contents.put(await Deno.readFile(join(scratch, "project"))) : undefined;
}
