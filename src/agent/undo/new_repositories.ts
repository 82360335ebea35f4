import { type Change, net, type Version } from "../../store/snapshots/change.ts";
import { type LiveFiles, permissionsOf } from "../../store/snapshots/live_files.ts";
import type { RescueFolder } from "../../store/snapshots/rescue_folder.ts";

export interface Removal {
  steps: Change[][];
  moved: string[];
  left: string[];
}

/**
 * Adds to a restore's steps the move of each new clone's `.git` into the rescue folder. Snapshots do not include it,
 * and what is left of a clone without its files would stop the next `git clone`. It stays if anything else does.
 */
export function removeNewRepositories(steps: readonly Change[][], disk: LiveFiles, rescue: RescueFolder): Removal {
  const changes = net(steps.flat());
  const planned = new Set(changes.map(({ path }) => path));
  const removed = new Set(changes.filter(({ after }) => !after).map(({ path }) => path));
  const goesEntirely = (path: string): boolean => removed.has(path) && disk.entries(path).every(goesEntirely);
  const removal: Removal = { steps: steps.map((step) => [...step]), moved: [], left: [] };
  for (const { path: folder, before } of changes) {
    const path = `${folder}/.git`;
    const info = before?.kind === "folder" && removed.has(folder) && !planned.has(path) ? disk.info(path) : undefined;
    if (!info?.isDirectory) continue;
    const isAlone = disk.entries(folder).every((entry) => entry === path || goesEntirely(entry));
    const destination = isAlone && info.ino ? rescue.reserve(path, info.dev) : undefined;
    removal[destination ? "moved" : "left"].push(path);
    if (!destination) continue;
    const version: Version = { kind: "folder", mode: permissionsOf(info), inode: info.ino ?? undefined };
    removal.steps.findLast((step) => step.some((change) => change.path === folder))?.push(
      { path, before: version, after: null, ignored: true },
      { path: destination, before: null, after: version, ignored: true },
    );
  }
  return removal;
}
