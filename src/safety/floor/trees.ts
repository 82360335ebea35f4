import { join } from "../../platform/paths.ts";
import type { PolicyPaths, Verdict } from "../policy.ts";
import { exactly, mayHold, type Target, textOf } from "../target.ts";
import { byFloor, quote } from "../verdicts.ts";
import { credentialBelow } from "./credentials.ts";
import { holdsSystemFolder } from "./system.ts";

/** What is done to a folder with all that is in it. `write` changes the files, and leaves them in place. */
export type TreeUse = "read" | "write" | "chmod" | "move" | "delete";

/** The floor for what lies below a target. The target itself is for `fileFloor` to judge. */
export function treeFloor(target: Target, use: TreeUse, places: PolicyPaths): Verdict | undefined {
  const shown = quote(textOf(target));
  if (use !== "read") {
    const vital = vitalPlace(target, use !== "write", places) ??
      (isEveryEntry(target) ? vitalPlace(exactly(target.path), use === "delete", places) : undefined);
    if (vital) {
      return byFloor(
        "unrecoverable",
        `To ${use} all of ${shown} would hit ${vital}, which cannot be undone. Name the files or subfolders that you mean.`,
      );
    }
    if ([places.kolkHome, ...places.ownFiles].some((own) => mayHold(target, own))) {
      return byFloor("settings", `${shown} holds kolk's own settings or data. Name the files that you mean.`);
    }
  }
  const store = credentialBelow(target, places);
  if (store === undefined) return undefined;
  return byFloor("credentials", `${shown} takes in credentials such as ${quote(store)}. Name a narrower folder.`);
}

function isEveryEntry({ globs }: Target): boolean {
  return globs.length > 0 && globs.every((glob) => /^[?*]*\*[?*]*$/.test(glob));
}

function vitalPlace(target: Target, withProject: boolean, { home, root }: PolicyPaths): string | undefined {
  if (mayHold(target, home)) return "the home folder";
  if (holdsSystemFolder(target)) return "system directories";
  if (!withProject) return undefined;
  if (mayHold(target, root)) return "the whole project";
  return ["objects", "refs"].some((part) => mayHold(target, join(root, ".git", part)))
    ? "the project's git history"
    : undefined;
}
