import { isWithin, join } from "../platform/paths.ts";
import { KolkError } from "../protocol/errors.ts";
import { literalPath } from "../safety/glob.ts";
import { parseRule } from "../safety/rules.ts";
import { type Change, isOfFile } from "../store/snapshots/change.ts";
import type { Keeper } from "./parts.ts";
import type { Terms } from "./run.ts";
import type { Worktree } from "./worktrees/worktrees.ts";

/** The terms of a task that works in a worktree. It may read the dependencies that are linked in. */
export function termsIn(worktree: Worktree, terms: Terms): Terms {
  const { workspace: { root }, keeper } = terms;
  const reads = worktree.linked.map((folder) =>
    parseRule(`allow read(${literalPath(join(root, folder))}/**)`, "session")
  );
  return {
    ...terms,
    workspace: worktree.workspace,
    keeper: worktreeKeeper(worktree, root, keeper),
    grants: reads,
  };
}

/** Nothing in a worktree needs saving, since only its landing counts. A file elsewhere is for the `outer` keeper. */
function worktreeKeeper(worktree: Worktree, project: string, outer: Keeper): Keeper {
  const { root } = worktree.workspace;
  const states = async (): Promise<Map<string, string>> =>
    new Map(
      (await worktree.changes()).filter(isOfFile).map(({ path, after }: Change) => [path, JSON.stringify(after)]),
    );
  let known: Map<string, string> | undefined = new Map();
  const watch = async <T>(run: () => T | Promise<T>): Promise<[T, string[]]> => {
    const before = known ?? await states();
    known = undefined;
    const output = await run();
    const after = known = await states();
    const paths = [...new Set([...before.keys(), ...after.keys()])];
    return [output, paths.filter((path) => before.get(path) !== after.get(path)).map((path) => join(root, path))];
  };
  return {
    async cover(access, setting, run): ReturnType<Keeper["cover"]> {
      if (access.kind === "command") {
        const [output, changed] = await watch(run);
        return { ...output, changed };
      }
      if (access.kind !== "write") return await run();
      if (isWithin(root, access.path)) {
        known = undefined;
        return await run();
      }
      if (!isWithin(project, access.path)) return await outer.cover(access, setting, run);
      throw new KolkError("That file is shared with the user's own tree. Change only your copy, by a relative path.");
    },
    coverHooks: async (_, __, run) => (await watch(run))[1],
  };
}
