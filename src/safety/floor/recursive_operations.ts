import { join } from "../../platform/paths.ts";
import type { PolicyPaths, Verdict } from "../policy.ts";
import { exactly, mayHold, type Target, textOf } from "../target.ts";
import { byFloor, quote } from "../verdicts.ts";
import { credentialBelow } from "./credentials.ts";
import { holdsSystemFolder } from "./system.ts";

/** A recursive operation on a folder. `write` changes its files but leaves them in place. */
export type TreeUse = "read" | "write" | "chmod" | "move" | "delete";

/** Applies the floor to everything below a target. `fileFloor` checks the target itself. */
export function treeFloor(target: Target, use: TreeUse, places: PolicyPaths): Verdict | undefined {
  const shown = quote(textOf(target));
  if (use !== "read") {
    const critical = criticalTarget(target, use !== "write", places) ??
      (isEveryEntry(target) ? criticalTarget(exactly(target.path), use === "delete", places) : undefined);
    if (critical) {
      return byFloor(
        "unrecoverable",
        `To ${use} all of ${shown} would hit ${critical}, which cannot be undone. Specify the files or subfolders.`,
      );
    }
    if ([places.kolkHome, ...places.ownFiles].some((own) => mayHold(target, own))) {
      return byFloor("settings", `${shown} contains kolk's own settings or data. Specify the files.`);
    }
  }
  const store = credentialBelow(target, places);
  if (store === undefined) return undefined;
  return byFloor("credentials", `${shown} includes credentials such as ${quote(store)}. Use a narrower folder.`);
}

function isEveryEntry({ globs }: Target): boolean {
  return globs.length > 0 && globs.every((glob) => /^[?*]*\*[?*]*$/.test(glob));
}

function criticalTarget(target: Target, withProject: boolean, { home, root }: PolicyPaths): string | undefined {
  if (mayHold(target, home)) return "the home folder";
  if (holdsSystemFolder(target)) return "system directories";
  if (!withProject) return undefined;
  if (mayHold(target, root)) return "the whole project";
  return ["objects", "refs"].some((part) => mayHold(target, join(root, ".git", part)))
    ? "the project's git history"
    : undefined;
}
