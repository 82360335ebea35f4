import type { ChangeTracker } from "../agent/undo/change_tracker.ts";
import { isWithin, join } from "../platform/paths.ts";
import { KolkError } from "../protocol/errors.ts";
import { literalPath } from "../safety/glob.ts";
import { parseRule } from "../safety/rules.ts";
import type { ToolOutput } from "../tools/tool.ts";
import type { Terms } from "./orchestration_run.ts";
import type { Worktree } from "./worktrees/worktree_manager.ts";

type Run = () => ToolOutput | Promise<ToolOutput>;

/** The terms of a task that works in a worktree. It may read the dependencies that are linked in. */
export function termsIn(worktree: Worktree, terms: Terms): Terms {
  const { workspace: { root }, tracker: keeper } = terms;
  const reads = worktree.linked.map((folder) =>
    parseRule(`allow read(${literalPath(join(root, folder))}/**)`, "session")
  );
  return { ...terms, workspace: worktree.workspace, tracker: trackerIn(worktree, root, keeper), grants: reads };
}

/** Of a worktree's own changes, only the landing is part of the turn. A file elsewhere is for the `outer` tracker. */
function trackerIn(worktree: Worktree, project: string, outer: ChangeTracker): ChangeTracker {
  const { tracker, workspace: { root } } = worktree;
  return {
    async track(access, setting, run): Promise<ToolOutput> {
      if (access.kind === "command") {
        const covering = (inner: Run, path: string): Run => () => outer.track({ kind: "write", path }, setting, inner);
        return await tracker.track(access, setting, worktree.writtenOutside(access.command).reduce(covering, run));
      }
      if (access.kind !== "write") return await run();
      if (isWithin(root, access.path)) return await tracker.track(access, setting, run);
      if (!isWithin(project, access.path)) return await outer.track(access, setting, run);
      throw new KolkError("That file is shared with the user's own tree. Change only your copy, by a relative path.");
    },
    trackHooks: (...given) => tracker.trackHooks(...given),
    changes: () => tracker.changes(),
    rollBack: (changes) => tracker.rollBack(changes),
    without: (changes, run) => tracker.without(changes, run),
    withOriginals: (paths, run) => tracker.withOriginals(paths, run),
    original: (path) => tracker.original(path),
  };
}
