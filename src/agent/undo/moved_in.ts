import { isAbsolute } from "../../platform/paths.ts";
import { type Change, inodeOf, net } from "../../store/snapshots/change.ts";
import type { LiveFiles } from "../../store/snapshots/live_files.ts";

/**
 * Takes out of a restore's steps each folder that was moved in from outside the project and was too large to save
 * there. Its files look new, but removing them would put nothing back. It is not moved back either, since a new folder
 * may have been given the inode of a deleted one.
 */
export function spareMovedIn(steps: readonly Change[][], disk: LiveFiles): { steps: Change[][]; gaps: string[] } {
  const changes = net(steps.flat());
  const removed = changes.filter(({ before, after }) => before?.kind === "folder" && !before.inode && !after);
  const moves = changes.filter(({ path, before, after }) => isAbsolute(path) && !before && inodeOf(after))
    .flatMap(({ path: from, after }) =>
      removed.filter(({ path }) => disk.info(path)?.ino === inodeOf(after)).map(({ path: to }) => ({ from, to }))
    );
  const isSpared = ({ path }: Change): boolean =>
    moves.some(({ from, to }) => path === from || path === to || path.startsWith(`${to}/`));
  return {
    steps: steps.map((step) => step.filter((change) => !isSpared(change))),
    gaps: moves.map(({ from, to }) => `${from} was too large to save, and is now ${to}. Move it back yourself.`),
  };
}
