import { type Change, net, same, type Version } from "./change.ts";

export interface WayBack {
  /** For each list of changes, those that take it back. */
  steps: Change[][];
  /** Paths that somebody else has changed since, or in between. */
  conflicts: string[];
  /** Paths that hold something which could not be saved. They are never replaced. */
  unsaved: string[];
}

/**
 * Works out how to take back lists of changes. The lists come newest first, each in the order in which it happened.
 * Where somebody else has changed a file, it goes no further back than to their version, unless told to `overwrite`.
 */
export function reverse(lists: readonly Change[][], current: (path: string) => Version, overwrite: boolean): WayBack {
  const paths = new Set(lists.flat().map(({ path }) => path));
  const start = new Map([...paths].map((path) => [path, current(path)]));
  const state = new Map(start);
  const oldest = new Map<string, Version>();
  const disputed = new Set<string>();
  const steps = lists.map((changes) =>
    net(
      changes.toReversed().flatMap(({ path, before, after }): Change[] => {
        const now = state.get(path) ?? null;
        oldest.set(path, before);
        if (now?.kind === "unsaved" || same(now, before)) return [];
        if (!same(now, after)) disputed.add(path);
        if (!same(now, after) && !overwrite) return [];
        state.set(path, before);
        return [{ path, before: now, after: before }];
      }),
    )
  );
  return {
    steps,
    // A file that its owner has put back themselves needs no question.
    conflicts: [...disputed].filter((path) => !same(start.get(path) ?? null, oldest.get(path) ?? null)),
    unsaved: [...start].filter(([, version]) => version?.kind === "unsaved").map(([path]) => path),
  };
}
