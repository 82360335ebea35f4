import { byPath, type Change, FOLDER, same, type Version } from "../../store/snapshots/change.ts";
import { foldersAbove } from "../../store/snapshots/live_files.ts";

/** The changes as they apply to the project, or the paths that stop all of them. `leftOut` are ignored files that clash. */
export type Landing = { changes: Change[]; leftOut: string[] } | { conflicts: string[] };

/** The project as a landing finds it. */
export interface Target {
  at(path: string): Version;
  entries(folder: string): string[];
  isOffLimits(path: string): boolean;
  /** The id of a clean merge of a file's content with the task's. */
  merged(path: string, id: string): string | undefined;
}

const CONFLICT = "conflict";

export function planLanding(changes: readonly Change[], target: Target): Landing {
  const planned = new Map<string, Change>();
  const conflicts = new Set<string>();
  const leftOut: string[] = [];
  for (const change of changes) {
    const { path } = change;
    if (target.isOffLimits(path)) {
      conflicts.add(path);
      continue;
    }
    const before = target.at(path);
    const after = outcomeOf(change, before, target);
    // Tasks that run the same tests write the same logs and reports.
    if (after === CONFLICT && change.ignored) leftOut.push(path);
    else if (after === CONFLICT) conflicts.add(path);
    else if (!same(before, after)) planned.set(path, { ...change, before, after });
  }

  // The deepest first, since a folder can go only after all that is in it.
  for (const { path, before, after } of [...planned.values()].sort((a, b) => b.path.length - a.path.length)) {
    if (before?.kind !== "folder" || target.entries(path).every((entry) => planned.get(entry)?.after === null)) {
      continue;
    }
    planned.delete(path);
    if (after) conflicts.add(path);
  }

  for (const { path } of [...planned.values()].filter(({ after }) => after)) {
    for (const folder of foldersAbove(path)) {
      const there = planned.get(folder)?.after ?? target.at(folder);
      if (!there) planned.set(folder, { path: folder, before: null, after: FOLDER });
      else if (there.kind !== "folder") conflicts.add(path);
    }
  }
  if (conflicts.size) return { conflicts: [...conflicts].sort() };
  return { changes: [...planned.values()].sort(byPath), leftOut };
}

/** What a path must hold, given what the task made of it and what it holds now. */
function outcomeOf({ path, before, after }: Change, now: Version, target: Target): Version | typeof CONFLICT {
  if (same(now, after)) return now;
  if ([before, after, now].some((version) => version?.kind === "unsaved")) return CONFLICT;
  if (same(now, before)) return after;
  if (now?.kind === "folder" && after?.kind === "folder") return now;
  // Both sides removed the folder, and one of them put a file in its place.
  if (before?.kind === "folder" && !(now && after)) return now ?? after;
  if (before?.kind !== "file" || after?.kind !== "file" || now?.kind !== "file") return CONFLICT;
  const id = changedOne(before.id, now.id, after.id) ?? target.merged(path, now.id);
  const mode = changedOne(before.mode, now.mode, after.mode);
  return id === undefined || mode === undefined ? CONFLICT : { kind: "file", id, mode };
}

/** Undefined where the two sides changed it in different ways. */
export function changedOne<T>(base: T, one: T, other: T): T | undefined {
  if (one === base) return other;
  return other === base || other === one ? one : undefined;
}
