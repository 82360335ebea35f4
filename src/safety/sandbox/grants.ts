// Bounds as Landlock takes them. It cannot deny, so a path is kept out by granting all around it, and not its folder.
import { isWithin, join } from "../../platform/paths.ts";
import type { Disk } from "../../platform/sandbox/disk.ts";
import type { Grant } from "../../platform/sandbox/landlock.ts";
import type { Bounds } from "./bounds.ts";

const HARMLESS_DEVICES = ["null", "zero", "full", "random", "urandom", "tty", "ptmx", "pts", "shm"];
/** Name lookups go through these daemons on many systems. */
const RESOLVER_SOCKETS = ["/run/systemd/resolve", "/run/nscd", "/run/avahi-daemon"];

export function grantsFor(bounds: Bounds, disk: Disk): Grant[] {
  const { hidden, readOnly, exempt, network } = bounds;
  // A grant is on the file and not on its name, so one on a second name would open the first.
  const secrets = new Set(hidden.flatMap((path) => disk.entry(path)?.identity ?? []));
  const around = (root: string, holes: readonly string[]): string[] =>
    partsAround(root, holes, disk).filter((path) => {
      const entry = disk.entry(path);
      return entry && entry.kind !== "link" && !secrets.has(entry.identity);
    });
  const devices = HARMLESS_DEVICES.map((name) => `/dev/${name}`);
  const writable = [...bounds.writable, ...devices].flatMap((root) => around(root, [...hidden, ...readOnly]))
    .concat(exempt);
  const grant = (access: Grant["access"], paths: string[]): Grant[] => paths.map((path) => ({ path, access }));
  return [
    ...grant("list", ["/"]),
    // The owner of a disk's device can read every file through it.
    ...grant("read", around("/", [...hidden, "/dev"])),
    ...grant("write", writable),
    ...grant("connect", network === "allow" ? [...writable, ...RESOLVER_SOCKETS] : []),
  ];
}

/** The writable folders in which no entry can be made, removed or replaced, because a protected path lies below. */
export function frozenFolders({ writable, hidden, readOnly }: Bounds): string[] {
  return writable.filter((root) => [...hidden, ...readOnly].some((hole) => hole !== root && isWithin(root, hole)));
}

/** The fewest paths that cover all that is in `path` now, but for the holes. */
function partsAround(path: string, holes: readonly string[], disk: Disk): string[] {
  if (holes.some((hole) => isWithin(hole, path))) return [];
  const below = holes.filter((hole) => isWithin(path, hole));
  if (!below.length) return [path];
  const kind = disk.entry(path)?.kind;
  if (kind !== "folder") return kind === "file" ? [path] : [];
  // A folder that cannot be listed, as /home on some systems, still has the entries that lead to a hole.
  const leading = below.flatMap((hole) => hole.slice(path.length).split("/").find(Boolean) ?? []);
  return [...new Set([...disk.names(path), ...leading])].flatMap((name) => partsAround(join(path, name), below, disk));
}
