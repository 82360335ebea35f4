import { isWithin, join } from "../../platform/paths.ts";
import { KolkError } from "../../protocol/errors.ts";
import { listed } from "../../protocol/text.ts";
import type { Change } from "../../store/snapshots/change.ts";
import { Disk } from "../../store/snapshots/disk.ts";
import { REPLACED_FILE } from "../../store/snapshots/limits.ts";
import { restore } from "../../store/snapshots/restore.ts";
import type { Vault } from "../../store/snapshots/vault.ts";
import { UNUSABLE_NAME } from "../../store/snapshots/working_tree.ts";
import { changedOne, type Landing, planLanding } from "./landing_plan.ts";

export interface Destination {
  root: string;
  /** kolk's own places, which a worktree's permissions could not know by their path there. */
  apart: readonly string[];
  vault: Vault;
  /** An empty folder to merge in. */
  scratch: string;
}

/** Applies all of the changes to the project, or none. */
export async function land(changes: readonly Change[], destination: Destination): Promise<Landing> {
  const { root, apart, vault: { objects } } = destination;
  const merges = await mergeAll(changes, destination);
  // Nothing is awaited from this look to the last write.
  const disk = new Disk(root, objects);
  const plan = planLanding(changes, {
    at: (path) => disk.save(path, REPLACED_FILE),
    entries: (folder) => disk.entries(folder),
    isOffLimits: (path) => UNUSABLE_NAME.test(path) || apart.some((place) => isWithin(place, join(root, path))),
    merged: (path, id) => merges.get(`${id} ${path}`),
  });
  if ("conflicts" in plan) return plan;
  const failures = restore(root, plan.changes, objects);
  if (!failures.size) return plan;
  const reversed = plan.changes.map(({ path, before, after }) => ({ path, before: after, after: before }));
  const stuck = [...restore(root, reversed, objects).keys()].filter((path) => !failures.has(path));
  if (stuck.length) {
    throw new KolkError(`The work landed only in part, and ${listed(stuck)} could not be put back. Check the disk.`);
  }
  return { conflicts: [...failures.keys()].sort() };
}

/** The clean merges of the files that both sides changed, by the project's id and the path. */
async function mergeAll(changes: readonly Change[], destination: Destination): Promise<Map<string, string>> {
  const disk = new Disk(destination.root, destination.vault.objects);
  const merges = new Map<string, string>();
  for (const { path, before, after } of changes) {
    if (before?.kind !== "file" || after?.kind !== "file") continue;
    const now = disk.save(path, REPLACED_FILE);
    if (now?.kind !== "file" || changedOne(before.id, now.id, after.id)) continue;
    const id = await merge({ project: now.id, base: before.id, task: after.id }, destination);
    if (id) merges.set(`${now.id} ${path}`, id);
  }
  return merges;
}

async function merge(
  ids: Record<"project" | "base" | "task", string>,
  { vault, scratch }: Destination,
): Promise<string | undefined> {
  for (const [name, id] of Object.entries(ids)) await Deno.writeFile(join(scratch, name), vault.objects.get(id));
  // It fails for lines that clash, and for a binary file.
  const isClean = await vault.git(["merge-file", "-q", "project", "base", "task"], {
    index: join(scratch, "index"),
    tree: scratch,
  })
    .then(() => true, () => false);
  return isClean ? vault.objects.put(await Deno.readFile(join(scratch, "project"))) : undefined;
}
