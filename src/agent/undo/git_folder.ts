// What a snapshot does with a `.git` folder: it restores the settings and the hooks, and only watches the rest.
import { isWithin, join } from "../../platform/paths.ts";
import { realDisk } from "../../platform/sandbox/disk.ts";
import type { PolicyPaths } from "../../safety/policy.ts";
import { repositoryFolder } from "../../safety/sandbox/git_folder.ts";
import type { Effects } from "../../store/snapshots/change.ts";
import type { ContentStore } from "../../store/snapshots/contents.ts";
import type { Difference, Entry } from "../../store/snapshots/tree.ts";
import { tryOrUndefined } from "../../util/attempt.ts";
import { listed } from "../../util/text.ts";

export interface GitPath {
  /** The path of the `.git` folder. */
  folder: string;
  /** The path inside it. */
  inner: string;
}

const RESTORED = /^(?:modules\/.+\/)?(?:config|config\.worktree|info\/exclude|hooks(?:\/.*)?)$/s;
const STASH_LOG = "logs/refs/stash";
const ENTERED = /^(?:info|refs|logs|logs\/refs|modules(?!.*\/(?:objects|refs|logs|lfs)$)(?:\/.*)?)$/s;
/** Without one of these, the repository is destroyed. */
const VITAL = /^(?:modules\/.+\/)?(?:HEAD|objects)$|^refs$/s;
const STATE = /^(?:HEAD|index|packed-refs|logs\/HEAD|refs\/(?:heads|tags|stash))$/;
const UNFINISHED: Readonly<Record<string, string>> = {
  "MERGE_HEAD": "merge",
  "CHERRY_PICK_HEAD": "cherry-pick",
  "REVERT_HEAD": "revert",
  "rebase-merge": "rebase",
};

/** Undefined for a path that is not inside a `.git` folder. */
export function gitPath(path: string): GitPath | undefined {
  const at = path.startsWith(".git/") ? -1 : path.indexOf("/.git/");
  return at < 0 && !path.startsWith(".git/") ? undefined : { folder: path.slice(0, at + 5), inner: path.slice(at + 6) };
}

export function isSavedInGit({ inner }: GitPath, kind: "file" | "folder"): boolean {
  return RESTORED.test(inner) || (kind === "file" ? inner === STASH_LOG : ENTERED.test(inner));
}

/** A linked worktree or a submodule has its settings and hooks in another folder, which no snapshot of it includes. */
export function gitSettingsOutside(places: PolicyPaths): string[] {
  const folder = repositoryFolder(places, realDisk);
  if (!folder || isWithin(places.root, folder)) return [];
  return ["config", "info/exclude", "hooks"].map((name) => join(folder, name));
}

/** Splits differences into those that an undo reverses, and sentences about what it leaves of git's own state. */
export function separateGitState(
  all: readonly Difference[],
  contents: Pick<ContentStore, "get">,
): { restored: Difference[] } & Pick<Effects, "gaps" | "lost"> {
  const folders = all.filter(({ path }) => /(?:^|\/)\.git$/.test(path));
  const inodeOf = (entry: Entry | undefined): number | undefined => entry?.children && entry.inode;
  const pathsWhere = (side: "before" | "after", other: "before" | "after"): Set<string> =>
    new Set(
      folders.filter((one) => inodeOf(one[side]) && !folders.some((two) => inodeOf(two[other]) === inodeOf(one[side])))
        .map(({ path }) => path),
    );
  const [destroyed, created] = [pathsWhere("before", "after"), pathsWhere("after", "before")];
  const cameOrWent = new Set(folders.filter(({ before, after }) => !before || !after).map(({ path }) => path));
  const state = all.flatMap((difference) => {
    const inGit = gitPath(difference.path);
    return inGit && !cameOrWent.has(inGit.folder) ? { ...difference, ...inGit } : [];
  });
  for (const { folder, inner, before, after } of state) {
    const isReplaced = inner.endsWith("objects") && before?.inode !== after?.inode;
    if (VITAL.test(inner) && before && (!after || isReplaced)) destroyed.add(folder);
  }
  const intact = state.filter(({ folder }) => !destroyed.has(folder));
  const stashes = (entry: Entry | undefined): string[] =>
    new TextDecoder().decode(tryOrUndefined(() => contents.get(entry?.id ?? ""))).match(/(?<=^\w+ )\w+/gm) ?? [];
  const dropped = intact.filter(({ inner, before }) => inner === STASH_LOG && before)
    .flatMap(({ before, after }) => [...new Set(stashes(before)).difference(new Set(after && stashes(after)))]);
  const [unfinished] = intact.flatMap(({ inner, before }) => !before && UNFINISHED[inner] || []);
  const isNew = (path: string): boolean => created.has(path) && !destroyed.has(path);
  // What becomes of a repository in a new folder is only decided when that folder is removed.
  const isInNewFolder = (repository: string): boolean =>
    all.some(({ path, before }) => !before && `${path}/.git` === repository);
  const fresh = [...created].filter((path) => isNew(path) && !isInNewFolder(path));

  const gaps = [
    ...destroyed.size ? [`Lost: the git history in ${listed([...destroyed])}, which snapshots do not include.`] : [],
    ...dropped.map((id) => `A stash entry was dropped. 'git stash store ${id.slice(0, 12)}' restores it.`),
    ...fresh.length ? [`The new repository was left in place: ${listed(fresh)}.`] : [],
    ...intact.some(({ inner }) => STATE.test(inner))
      ? ["Git's own state (commits, branches, index, stash) was changed and has not been restored. See 'git status'."]
      : [],
    ...unfinished ? [`A ${unfinished} was left unfinished. To cancel it, run 'git ${unfinished} --abort'.`] : [],
  ];
  const restored = all.filter(({ path }) => {
    const inGit = gitPath(path);
    return inGit ? RESTORED.test(inGit.inner) && !isNew(inGit.folder) : !isNew(path);
  });
  return { restored, gaps, lost: destroyed.size > 0 || dropped.length > 0 };
}
