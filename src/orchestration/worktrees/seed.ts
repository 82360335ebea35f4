import type { GitHistory } from "../../platform/git.ts";
import { formatSize, oneLine } from "../../protocol/text.ts";
import { type Disk, foldersAbove } from "../../store/snapshots/disk.ts";
import type { Baseline } from "../../store/snapshots/gaps.ts";
import type { SavedTree } from "../../store/snapshots/tree_index.ts";
import { UNUSABLE_NAME } from "../../store/snapshots/working_tree.ts";

/** The project as it was at one moment, or why no worktree can be made of it. */
export type Seed = ProjectState | { obstacle: string };

export interface ProjectState {
  tree: SavedTree;
  history: GitHistory | undefined;
  /** Relative to the root. */
  cwd: string;
  emptyFolders: readonly string[];
  /** Too large for the vault, so each worktree gets a copy from the project. */
  large: readonly string[];
  linked: readonly string[];
}

const COPIED_BYTES = 200e6;

/** Whether a worktree has this folder too. */
export function isInTree(folder: string, { outsiders, emptyFolders, skipped }: Baseline): boolean {
  if (emptyFolders.has(folder) || [...skipped.keys()].some((path) => path.startsWith(`${folder}/`))) return true;
  return ![folder, ...foldersAbove(folder)].some((path) => outsiders.has(`${path}/`));
}

/** Why a worktree would lack something that the project has. */
export function whyIncomplete({ nested: [nested], skipped }: Baseline, disk: Disk): string | undefined {
  if (nested) return `${oneLine(nested.slice(0, -1), 60)} is a submodule or a repository of its own`;
  let bytes = 0;
  for (const path of skipped.keys()) {
    const info = disk.info(path);
    if (!info?.isFile || UNUSABLE_NAME.test(path) || !disk.canRead(path, info)) {
      return `${oneLine(path, 60)} cannot be copied`;
    }
    bytes += info.size;
  }
  return bytes > COPIED_BYTES ? `the project's large files have over ${formatSize(COPIED_BYTES)}` : undefined;
}
