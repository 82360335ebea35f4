import { absolutePath, isWithin, join, resolve } from "../../platform/paths.ts";
import type { Disk } from "../../platform/sandbox/disk.ts";
import { credentialStores, kolkKeyFile } from "../floor/credentials.ts";
import type { FileBounds, PolicyPaths } from "../policy.ts";
import { type Caches, xdgCache } from "./caches.ts";
import { repositoryFolder } from "./git_folder.ts";

export interface Bounds extends FileBounds {
  /** Files that later run outside the sandbox. They are read-only if the system can protect them in a writable folder. */
  guarded: string[];
  network: "allow" | "deny";
}

export interface BoundsOptions {
  temp: string;
  caches: Caches;
  /** The paths as written in the settings. */
  writable: readonly string[];
  network: Bounds["network"];
}

const GUARDED_IN_WORKSPACE = [".kolk", ".claude", ".mcp.json"];
const GUARDED_IN_REPOSITORY = ["hooks", "config"];
const DATABASE_SUFFIXES = ["", "-wal", "-shm"];

export function boundsFor(places: PolicyPaths, { temp, caches, writable, network }: BoundsOptions, disk: Disk): Bounds {
  const { root, home, kolkHome, realPath } = places;
  const repository = repositoryFolder(places, disk);
  const added = writable.map((path) => resolve(absolutePath(path, { cwd: root, home })));
  // A command can change a symlink below a writable folder, so such a link must not decide what else is writable.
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

/** Returns the hidden folder that contains `path`, if any. */
export function hiddenAncestor(path: string, { hidden, exempt }: Bounds): string | undefined {
  return exempt.includes(path) ? undefined : hidden.find((folder) => isWithin(folder, path));
}

function hiddenPaths(places: PolicyPaths, disk: Disk): string[] {
  const stores = credentialStores(places);
  // Some dotfile managers symlink each file instead of the folder.
  const storeEntries = stores.flatMap((store) => disk.names(store).map((name) => join(store, name)));
  const ownFiles = places.ownFiles.flatMap((file) => DATABASE_SUFFIXES.map((suffix) => file + suffix));
  return withTargets([...stores, ...storeEntries, places.kolkHome, kolkKeyFile(places), ...ownFiles], places);
}

function withTargets(paths: string[], { realPath }: PolicyPaths): string[] {
  // A link to /dev/null is a common way to switch a file off.
  const targets = paths.map(realPath).filter((target) => target !== "/dev/null");
  return [...new Set([...paths, ...targets])];
}

export function outermost(paths: readonly string[]): string[] {
  return [...new Set(paths)].filter((path) => !paths.some((other) => other !== path && isWithin(other, path)));
}

const REFUSED = /permission denied|not permitted|read-only file system|cross-device link|\bE(?:ACCES|PERM)\b/i;
const OFFLINE =
  /(?:not|n't|to) (?:resolve|connect)|name resolution|getaddrinfo|EAI_AGAIN|unreachable|dial (?:tcp|udp)|\bsocket\b/i;

/** The kernel does not report sandbox denials, so this guesses from a failed command's output and returns a hint. */
export function explainRefusal(output: string, network: Bounds["network"]): string | undefined {
  if (network === "deny" && OFFLINE.test(output)) {
    return "The sandbox has no network, not even localhost. Work with what is installed, or tell the user what you need.";
  }
  if (!REFUSED.test(output)) return undefined;
  const closed = network === "deny" ? "credentials and the network" : "credentials";
  return `The sandbox may have refused this: commands write only to the project and $TMPDIR, and cannot reach ${closed}. ` +
    "Use those folders, or tell the user what you need.";
}
