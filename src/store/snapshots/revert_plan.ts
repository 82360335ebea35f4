import { type Change, idOf, inodeOf, net, same, unbrokenRuns, UNSAVED, type Version } from "./change.ts";

export interface RevertPlan {
  /** The changes that revert each input list. */
  steps: Change[][];
  /** Paths that someone else changed afterwards or in between. */
  conflicts: string[];
  /** New paths whose content could not be saved. They are never removed. */
  unsaved: string[];
  /** Like `unsaved`, but these had earlier content, which therefore is not restored. */
  unrestored: string[];
  /** Paths whose earlier content was never saved. They are left unchanged. */
  lost: string[];
  /** Intermediate versions that are on disk neither before nor after the revert. */
  skipped: { path: string; version: Version }[];
}

/**
 * Plans how to revert lists of changes, given newest list first and each in chronological order. A file that someone
 * else has changed is reverted no further than their version, unless `overwrite` is set.
 */
export function planRevert(
  lists: readonly Change[][],
  current: (path: string) => Version,
  overwrite: boolean,
): RevertPlan {
  const paths = new Set(lists.flat().map(({ path }) => path));
  const saved = new Set(lists.flat().filter(({ before }) => before?.kind !== "unsaved").map(({ path }) => path));
  const start = new Map([...paths].map((path) => [path, saved.has(path) ? current(path) : UNSAVED]));
  const state = new Map(start);
  const oldest = new Map<string, Version>();
  const disputed = new Set<string>();
  const steps = lists.map((changes) =>
    net(
      changes.toReversed().flatMap((change): Change[] => {
        const { path, before, after } = change;
        const now = state.get(path) ?? null;
        oldest.set(path, before);
        if (now?.kind === "unsaved" || before?.kind === "unsaved" || same(now, before)) return [];
        if (!same(now, after)) disputed.add(path);
        if (!same(now, after) && !overwrite) return [];
        state.set(path, before);
        return [{ ...change, before: inodeOf(after) && same(now, after) ? after : now, after: before }];
      }),
    )
  );
  const seen = new Set([...start, ...state].map(([path, version]) => `${idOf(version)} ${path}`));
  const skipped = lists.flatMap(unbrokenRuns)
    .flatMap(({ path, before, after }) => [after, before].map((version) => ({ path, version })))
    .filter(({ path, version }) => {
      const key = `${idOf(version)} ${path}`;
      return version?.kind === "file" && !seen.has(key) && seen.add(key);
    });
  const lost = [...oldest].filter(([, version]) => version?.kind === "unsaved").map(([path]) => path);
  const stuck = [...paths].filter((path) =>
    start.get(path)?.kind === "unsaved" && oldest.get(path)?.kind !== "unsaved"
  );
  return {
    steps,
    // A file that the user has already reverted is not a conflict.
    conflicts: [...disputed].filter((path) => !same(start.get(path) ?? null, oldest.get(path) ?? null)),
    unsaved: stuck.filter((path) => !oldest.get(path)),
    unrestored: stuck.filter((path) => oldest.get(path)),
    lost,
    skipped,
  };
}
