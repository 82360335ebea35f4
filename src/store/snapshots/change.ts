/** The state of a path. Null means absent; `unsaved` means it could not be saved, as with an unreadable file. */
export type Version =
  | null
  | { kind: "file"; id: string; mode: number }
  | { kind: "link"; id: string }
  /** `inode` is set only if the folder's contents are not saved, so that a restore can find it after a move. */
  | { kind: "folder"; mode?: number; inode?: number }
  | { kind: "unsaved" };

export interface Change {
  /** Relative to the workspace, or absolute outside it. */
  path: string;
  before: Version;
  after: Version;
  /** A command created it and git ignores it. It is undone like any other change, but is not checked or listed. */
  ignored?: true;
  /** The command line named the path, so it is not a mere by-product even if git ignores it. */
  named?: true;
}

/** The file changes of one call. */
export interface Effects {
  changes: Change[];
  /** Messages about actual or possible changes that undo cannot restore. */
  gaps: string[];
  /** Whether one of the gaps means that content was lost. */
  lost?: boolean;
  /** Files that another process replaced during the turn. Undo leaves them, and rescues the earlier versions. */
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

export function isOfFile({ before, after }: Change): boolean {
  return [before, after].some((version) => version && version.kind !== "folder");
}

/** Collapses the changes to one per path, from its first state to its last. */
export function net(changes: readonly Change[]): Change[] {
  const latest = new Map<string, Change>();
  for (const change of changes) latest.set(change.path, joined(latest.get(change.path) ?? change, change));
  return [...latest.values()].filter(({ before, after }) => !same(before, after));
}

export function filesIn(changes: readonly Change[]): string[] {
  return changes.filter(isOfFile).map(({ path }) => path);
}

/** Merges each path's consecutive changes, except across an outside edit. The result is sorted by path. */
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
