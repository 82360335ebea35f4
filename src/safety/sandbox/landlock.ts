// Translates bounds into Landlock grants. Landlock cannot deny, so a path is excluded by granting only its siblings.
import { isWithin, join } from "../../platform/paths.ts";
import type { Disk } from "../../platform/sandbox/disk.ts";
import type { Grant } from "../../platform/sandbox/landlock.ts";
import type { Bounds } from "./bounds.ts";

const HARMLESS_DEVICES = ["null", "zero", "full", "random", "urandom", "tty", "ptmx", "pts", "shm"];
/** Name lookups go through these daemons on many systems. */
const RESOLVER_SOCKETS = ["/run/systemd/resolve", "/run/nscd", "/run/avahi-daemon"];

export function grantsFor(bounds: Bounds, disk: Disk): Grant[] {
  const { hidden, readOnly, exempt, network } = bounds;
  // A grant applies to the inode, so granting a hard link to a secret would expose the secret.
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

/** Returns the writable folders whose entries cannot be added or removed, because they contain a protected path. */
export function frozenFolders({ writable, hidden, readOnly }: Bounds): string[] {
  return writable.filter((root) => [...hidden, ...readOnly].some((hole) => hole !== root && isWithin(root, hole)));
}

/** Returns the fewest paths that cover the current contents of `path` except the holes. */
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
