/** What is at a path. Null is nothing, and `unsaved` something that could not be kept, such as an unreadable file. */
export type Version =
  | null
  | { kind: "file"; id: string; mode: number }
  | { kind: "link"; id: string }
  /** Only a folder whose contents are not saved has an `inode`, by which a restore finds it after a move. */
  | { kind: "folder"; mode?: number; inode?: number }
  | { kind: "unsaved" };

export interface Change {
  /** Relative to the workspace, or absolute outside it. */
  path: string;
  before: Version;
  after: Version;
  /** A command made it, and git would not show it. It is undone like any other, but not checked or listed. */
  ignored?: true;
  /** The command line named it, so it is no mere by-product, even if it is ignored. */
  named?: true;
}

/** What one call did. */
export interface Effects {
  changes: Change[];
  /** Sentences about what it changed, or may have, that an undo does not restore. */
  gaps: string[];
  /** Whether one of the gaps is a loss. */
  lost?: boolean;
  /** Files that something else replaced during the turn. An undo leaves them, and copies out the earlier versions. */
  concurrent?: Change[];
}

export const UNSAVED: Version = { kind: "unsaved" };
export const FOLDER: Version = { kind: "folder" };

export function idOf(version: Version): string | undefined {
  return version && "id" in version ? version.id : undefined;
}

export function modeOf(version: Version): number | undefined {
  return version?.kind === "file" ? version.mode : undefined;
}

export function inodeOf(version: Version): number | undefined {
  return version?.kind === "folder" ? version.inode : undefined;
}

export function same(one: Version, other: Version): boolean {
  if (one?.kind === "folder" && other?.kind === "folder") {
    return one.mode === undefined || other.mode === undefined || one.mode === other.mode;
  }
  return one?.kind !== "unsaved" && one?.kind === other?.kind && idOf(one) === idOf(other) &&
    modeOf(one) === modeOf(other);
}

/** Whether it is about a file or a link, and not only about a folder. */
export function isOfFile({ before, after }: Change): boolean {
  return [before, after].some((version) => version && version.kind !== "folder");
}

/** One change for each path, from its first state to its last. */
export function net(changes: readonly Change[]): Change[] {
  const latest = new Map<string, Change>();
  for (const change of changes) latest.set(change.path, joined(latest.get(change.path) ?? change, change));
  return [...latest.values()].filter(({ before, after }) => !same(before, after));
}

/** The paths of files and links, without those of folders. */
export function filesIn(changes: readonly Change[]): string[] {
  return changes.filter(isOfFile).map(({ path }) => path);
}

/** Joins the changes of each path, except where somebody else saved it in between. They come sorted by path. */
export function unbrokenRuns(changes: readonly Change[]): Change[] {
  const runs = new Map<string, Change[]>();
  for (const change of changes) {
    const own = runs.get(change.path) ?? [];
    const last = own.at(-1);
    const continues = last && same(last.after, change.before);
    runs.set(change.path, continues ? own.with(-1, joined(last, change)) : [...own, change]);
  }
  return [...runs.keys()].sort().flatMap((path) => runs.get(path) ?? []).filter(({ before, after }) =>
    !same(before, after)
  );
}

export function inverted(changes: readonly Change[]): Change[] {
  return changes.map((change) => ({ ...change, before: change.after, after: change.before }));
}

export function byPath(a: Change, b: Change): number {
  return a.path < b.path ? -1 : 1;
}

function joined({ path, before, ignored }: Change, last: Change): Change {
  return { path, before, after: last.after, ...ignored && last.ignored && { ignored } };
}
