import { type FileStat, hasType } from "../../platform/file_stat.ts";
import { type Change, same, UNSAVED, type Version } from "./change.ts";
import type { ContentStore } from "./contents.ts";

/** A file, symlink or folder in a snapshot. Entries are immutable after a scan, so later snapshots share unchanged ones. */
export interface Entry extends FileStat {
  name: string;
  state: "saved" | "excluded" | "unreadable" | "too large";
  /** The id of the content or of the folder's listing. Empty unless the entry is saved. */
  id: string;
  children: readonly Entry[] | undefined;
}

export interface Difference {
  path: string;
  before: Entry | undefined;
  after: Entry | undefined;
}

type StoredEntry = [string, Entry["state"], string, number, number, number, number, number];

export function entryOf(name: string, status: FileStat, state: Entry["state"], children?: Entry[]): Entry {
  const { mode, size, inode, mtime, ctime } = status;
  return { name, state, id: "", mode, size, inode, mtime, ctime, children };
}

export function childPath(folder: string, name: string): string {
  return folder ? `${folder}/${name}` : name;
}

/** Queues the listing of each folder that has no id yet. Returns the id to pass to `loadTree`. */
export function saveTree(root: Entry, contents: ContentStore): string {
  const saveListing = (entries: readonly Entry[]): string => {
    for (const entry of entries) if (entry.children && !entry.id) entry.id = saveListing(entry.children);
    const rows = entries.map((
      { name, state, id, mode, size, inode, mtime, ctime },
    ): StoredEntry => [name, state, id, mode, size, inode, mtime, ctime]);
    return contents.queue(new TextEncoder().encode(JSON.stringify(rows)));
  };
  return saveListing([root]);
}

export function loadTree(id: string, contents: ContentStore): Entry | undefined {
  const loadListing = (listing: string): Entry[] => {
    const rows: StoredEntry[] = JSON.parse(new TextDecoder().decode(contents.get(listing)));
    return rows.map(([name, state, id, mode, size, inode, mtime, ctime]) => {
      const children = id && hasType({ mode }, "folder") ? loadListing(id) : undefined;
      return { name, state, id, mode, size, inode, mtime, ctime, children };
    });
  };
  return loadListing(id)[0];
}

/** Visits everything below the root, parents first. If `visit` returns false for a folder, its contents are skipped. */
export function walk(root: Entry, visit: (entry: Entry, path: string) => boolean | void, folder = ""): void {
  for (const entry of root.children ?? []) {
    const path = childPath(folder, entry.name);
    if (visit(entry, path) !== false && entry.children) walk(entry, visit, path);
  }
}

export function entryAt(root: Entry | undefined, path: string): Entry | undefined {
  return path.split("/").filter(Boolean)
    .reduce((folder, name) => folder?.children?.find((child) => child.name === name), root);
}

/** Whether the snapshot covers a path, even if nothing existed there. */
export function includes(root: Entry, path: string): boolean {
  let entry: Entry | undefined = root;
  for (const name of path.split("/").filter(Boolean)) {
    entry = entry?.children?.find((child) => child.name === name);
    if (entry && entry.state !== "saved") return false;
  }
  return true;
}

/** Lists the differences, parents first. The contents of a folder that either side did not save are skipped. */
export function differences(before: Entry | undefined, after: Entry | undefined): Difference[] {
  const found: Difference[] = [];
  const compare = (path: string, before: Entry | undefined, after: Entry | undefined): void => {
    if (before === after) return;
    if (path && !isUnchanged(before, after)) found.push({ path, before, after });
    if (before?.id === after?.id || [before, after].some((entry) => entry && isOpaque(entry))) return;
    const gone = new Map(before?.children?.map((child) => [child.name, child]));
    for (const child of after?.children ?? []) {
      compare(childPath(path, child.name), gone.get(child.name), child);
      gone.delete(child.name);
    }
    for (const child of gone.values()) compare(childPath(path, child.name), child, undefined);
  };
  compare("", before, after);
  return found;
}

export function changeOf({ path, before, after }: Difference): Change {
  return { path, before: versionOf(before), after: versionOf(after) };
}

export function versionOf(entry: Entry | undefined): Version {
  if (!entry) return null;
  const { id, inode, name } = entry;
  const mode = entry.mode & 0o7777;
  if (hasType(entry, "folder")) return { kind: "folder", mode, ...(isOpaque(entry) || name === ".git") && { inode } };
  return !id ? UNSAVED : hasType(entry, "link") ? { kind: "link", id } : { kind: "file", id, mode };
}

function isOpaque(entry: Entry): boolean {
  return hasType(entry, "folder") && !entry.children;
}

/** Unsaved entries can be compared only by their status. */
function isUnchanged(before: Entry | undefined, after: Entry | undefined): boolean {
  if (!before || !after) return false;
  const [one, other] = [versionOf(before), versionOf(after)];
  if (before.state === "saved" && after.state === "saved") {
    return same(one, other) && (before.name !== ".git" || !before.children || before.inode === after.inode);
  }
  return (["mode", "size", "inode", "mtime"] as const).every((field) => before[field] === after[field]);
}
