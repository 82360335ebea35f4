import { absolutePath, isWithin, join, resolve } from "../../platform/paths.ts";
import type { Disk } from "../../platform/sandbox/disk.ts";
import { credentialStores, ownKeys } from "../floor/credentials.ts";
import type { PolicyPaths } from "../policy.ts";
import { type Caches, xdgCache } from "./caches.ts";
import { repositoryFolder } from "./repository.ts";

/** What confined commands may do. All else can be read and not written. Each path stands for all below it. */
export interface Bounds {
  writable: string[];
  /** Neither readable nor writable, also below a writable folder. */
  hidden: string[];
  /** The session's own folders that lie below a hidden one, and are writable all the same. */
  exempt: string[];
  /** Never writable. */
  readOnly: string[];
  /** What acts later, outside the sandbox. It is read-only where that is possible with its folder left writable. */
  guarded: string[];
  network: "allow" | "deny";
}

export interface Wishes {
  temp: string;
  caches: Caches;
  /** As the settings spell them. */
  writable: readonly string[];
  network: Bounds["network"];
}

const GUARDED_IN_WORKSPACE = [".kolk", ".claude", ".mcp.json"];
const GUARDED_IN_REPOSITORY = ["hooks", "config"];
const DATABASE_SUFFIXES = ["", "-wal", "-shm"];

export function boundsFor(places: PolicyPaths, { temp, caches, writable, network }: Wishes, disk: Disk): Bounds {
  const { root, home, kolkHome, realPath } = places;
  const repository = repositoryFolder(places, disk);
  const added = writable.map((path) => resolve(absolutePath(path, { cwd: root, home })));
  // A link below a writable folder is a command's to change, so it must not decide what else is writable.
  const roots = outermost([root, ...repository ? [repository] : [], ...added, ...caches.folders, ...caches.files]);
  const isOwnWorktree = isWithin(join(kolkHome, "worktrees"), root);
  return {
    writable: outermost([root, temp, ...roots.map(realPath)]).filter((path) => disk.entry(path)),
    hidden: hiddenPaths(places, disk),
    exempt: [...isOwnWorktree ? [root] : [], ...isWithin(kolkHome, temp) ? [temp] : []],
    readOnly: withTargets([join(xdgCache(places), "kolk")], places),
    guarded: [
      ...GUARDED_IN_WORKSPACE.map((name) => join(root, name)),
      ...repository ? GUARDED_IN_REPOSITORY.map((name) => join(repository, name)) : [],
    ],
    network,
  };
}

/** The hidden folder, if any, that takes in all of `path`. */
export function hiderOf(path: string, { hidden, exempt }: Bounds): string | undefined {
  return exempt.includes(path) ? undefined : hidden.find((folder) => isWithin(folder, path));
}

function hiddenPaths(places: PolicyPaths, disk: Disk): string[] {
  const stores = credentialStores(places);
  // Some dotfile managers link each file, and not the folder.
  const storeEntries = stores.flatMap((store) => disk.names(store).map((name) => join(store, name)));
  const ownFiles = places.ownFiles.flatMap((file) => DATABASE_SUFFIXES.map((suffix) => file + suffix));
  return withTargets([...stores, ...storeEntries, places.kolkHome, ownKeys(places), ...ownFiles], places);
}

function withTargets(paths: string[], { realPath }: PolicyPaths): string[] {
  // A link to /dev/null is a common way to switch a file off.
  const targets = paths.map(realPath).filter((target) => target !== "/dev/null");
  return [...new Set([...paths, ...targets])];
}

export function outermost(paths: readonly string[]): string[] {
  return [...new Set(paths)].filter((path) => !paths.some((other) => other !== path && isWithin(other, path)));
}
