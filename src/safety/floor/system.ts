import { isWithin, rootOf } from "../../platform/paths.ts";
import type { PolicyPaths } from "../policy.ts";
import { exactly, mayBeIn, mayHold, type Target } from "../target.ts";

/** These are never writable, wherever the project is. */
const SEALED = [
  ...["/bin", "/boot", "/dev", "/etc", "/lib", "/lib32", "/lib64", "/proc", "/sbin", "/sys"],
  ...["/usr/bin", "/usr/include", "/usr/lib", "/usr/lib64", "/usr/libexec", "/usr/sbin"],
  ...["/usr/local/bin", "/usr/local/sbin", "/System", "/private/etc"],
  "C:/Windows",
];

/** These are not writable either, except for a project or home folder inside them. */
const HOSTING = [
  ...["/usr", "/usr/local", "/usr/share", "/var", "/var/lib", "/opt", "/run", "/nix", "/snap"],
  ...["/Applications", "/Library", "/private/var"],
  ...["C:/Program Files", "C:/Program Files (x86)", "C:/ProgramData"],
];

export const SCRATCH = [
  "/var/tmp",
  "/var/folders",
  "/private/var/tmp",
  "/private/var/folders",
  "/dev/shm",
  "/run/user",
];

/** These are not system directories, but they contain every user's files. */
const SHARED = ["/home", "/Users", "/root", "/mnt", "/media", "/srv", "/Volumes", "C:/Users"];

/** These devices store nothing, so using one is not a file access. */
export function isStream(path: string): boolean {
  return /^\/dev\/(?:null|zero|full|u?random|tty|std(?:in|out|err)|fd\/\d+)$/.test(path);
}

export function isSystemPath(target: Target, places: PolicyPaths): boolean {
  const isIn = (folder: string): boolean => mayBeIn(target, folder);
  const isBelow = (folder: string): boolean => isWithin(folder, target.path);
  // bash treats /dev/tcp and /dev/udp as sockets.
  if (isStream(target.path) || ["/dev/tcp", "/dev/udp"].some(isBelow) || SCRATCH.some(isBelow)) return false;
  if (SEALED.some(isIn)) return true;
  if (!HOSTING.some(isIn)) return false;
  return ![places.root, places.home, places.env.TMPDIR].some((folder) =>
    folder !== undefined && isBelow(folder) && !holdsSystemFolder(exactly(folder))
  );
}

export function holdsSystemFolder(target: Target): boolean {
  return [...SEALED, ...HOSTING, ...SHARED, rootOf(target.path)].some((folder) => mayHold(target, folder));
}
