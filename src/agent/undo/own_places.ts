import { isWithin } from "../../platform/paths.ts";
import type { Places } from "../../safety/policy.ts";

/** kolk's own files and folders, which are no part of a project even where they lie in it. */
export function ownPlaces({ root, kolkHome, ownFiles }: Places): string[] {
  const own = [kolkHome, ...ownFiles.flatMap((file) => ["", "-wal", "-shm", "-locks"].map((ending) => file + ending))];
  // kolk's own worktrees lie in its home.
  return own.filter((place) => !isWithin(place, root));
}
