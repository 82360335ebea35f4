import { basename, dirname, isWithin, join, resolve } from "../../platform/paths.ts";
import type { Disk } from "../../platform/sandbox/disk.ts";
import type { PolicyPaths } from "../policy.ts";

/**
 * Returns the workspace's git folder: `.git`, or the folder that a worktree's or submodule's `.git` file points to. A
 * command can rewrite that file, so the folder must also point back to the workspace.
 */
export function repositoryFolder({ root, realPath }: PolicyPaths, disk: Disk): string | undefined {
  const dotGit = join(root, ".git");
  if (disk.entry(dotGit)?.kind === "folder") return dotGit;
  const pointer = /^gitdir: (.+)/.exec(disk.text(dotGit) ?? "")?.[1];
  if (!pointer) return undefined;
  const own = realPath(resolve(root, pointer));
  if (isWithin(root, own)) return undefined;
  const leadsTo = (target: string, path: string | undefined): boolean =>
    path !== undefined && realPath(resolve(own, path.trim())) === target;

  const isWorktree = basename(dirname(own)) === "worktrees" && leadsTo(dotGit, disk.text(join(own, "gitdir")));
  const isSubmodule = leadsTo(root, /^\s*worktree = (.+)/m.exec(disk.text(join(own, "config")) ?? "")?.[1]);
  const folder = isWorktree ? dirname(dirname(own)) : isSubmodule ? own : undefined;
  return folder && disk.entry(join(folder, "HEAD")) && disk.entry(join(folder, "objects")) ? folder : undefined;
}
