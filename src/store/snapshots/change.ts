/** What is at a path. Null is nothing, and `unsaved` something that could not be kept, such as a huge file. */
export type Version =
  | null
  | { kind: "file"; id: string; mode: number }
  | { kind: "link"; id: string }
  | { kind: "folder" }
  | { kind: "unsaved" };

export interface Change {
  /** Relative to the workspace, or absolute outside it. */
  path: string;
  before: Version;
  after: Version;
}

/** What one call did. */
export interface Effects {
  changes: Change[];
  /** Sentences about what it may have changed that cannot be restored. */
  gaps: string[];
  harm?: Harm;
}

/** How bad the gaps are, in rising order: it ran with no snapshot, or it destroyed something that has none. */
export const HARM = { none: 0, unwatched: 1, destroyed: 2 } as const;
export type Harm = typeof HARM[keyof typeof HARM];

export const UNSAVED: Version = { kind: "unsaved" };
export const FOLDER: Version = { kind: "folder" };

export function idOf(version: Version): string | undefined {
  return version && "id" in version ? version.id : undefined;
}

export function modeOf(version: Version): number | undefined {
  return version?.kind === "file" ? version.mode : undefined;
}

export function same(one: Version, other: Version): boolean {
  return one?.kind !== "unsaved" && one?.kind === other?.kind && idOf(one) === idOf(other) &&
    modeOf(one) === modeOf(other);
}

/** Whether it is about a file or a link, and not only about a folder. */
export function isOfFile({ before, after }: Change): boolean {
  return [before, after].some((version) => version && version.kind !== "folder");
}

/** One change for each path, from its first state to its last. */
export function net(changes: readonly Change[]): Change[] {
  const byPath = new Map<string, Change>();
  for (const change of changes) byPath.set(change.path, { ...byPath.get(change.path) ?? change, after: change.after });
  return [...byPath.values()].filter(({ before, after }) => !same(before, after));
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
    runs.set(change.path, continues ? own.with(-1, { ...last, after: change.after }) : [...own, change]);
  }
  return [...runs.keys()].sort().flatMap((path) => runs.get(path) ?? []).filter(({ before, after }) =>
    !same(before, after)
  );
}
