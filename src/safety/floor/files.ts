import { isWithin } from "../../platform/paths.ts";
import type { PolicyPaths, Verdict } from "../policy.ts";
import { mayBeIn, type Target, textOf } from "../target.ts";
import { byFloor, quote } from "../verdicts.ts";
import { isCredential } from "./credentials.ts";
import { isSystemPath } from "./system.ts";

/** SQLite keeps part of a database in sidecar files. */
const OWN_FILE_SUFFIXES = ["", "-wal", "-shm", "-journal"];

/** Applies the floor to reading or writing one file. */
export function fileFloor(target: Target, use: "read" | "write", places: PolicyPaths): Verdict | undefined {
  const shown = (): string => quote(textOf(target));
  if (isCredential(target, use, places, isWithin(places.root, target.path) ? "likely" : "all")) {
    return byFloor(
      "credentials",
      `${shown()} holds credentials, which kolk never reads or writes. Continue without it, or leave this step to the user.`,
    );
  }
  if (use === "read") return undefined;
  if (isOwnFile(target, places)) {
    return byFloor(
      "settings",
      `${shown()} is part of kolk's own settings and data, which no tool may change. Tell the user what to change there.`,
    );
  }
  if (isSystemPath(target, places)) {
    return byFloor(
      "system",
      `${shown()} is a system path and cannot be written. Use the project or a temp folder, or leave this step to the user.`,
    );
  }
  return undefined;
}

function isOwnFile(target: Target, { kolkHome, ownFiles, root }: PolicyPaths): boolean {
  if (ownFiles.some((file) => OWN_FILE_SUFFIXES.some((suffix) => mayBeIn(target, file + suffix)))) return true;
  const inWorktree = root !== kolkHome && isWithin(kolkHome, root) && isWithin(root, target.path);
  return !inWorktree && mayBeIn(target, kolkHome);
}
