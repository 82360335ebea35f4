import { namesIn } from "../util/attempt.ts";
import { statIfExists } from "./files.ts";
import { dirname, existingPath, join } from "./paths.ts";

/** The folders that tools work in. Both paths have their symlinks resolved. */
export interface Workspace {
  /** The git root, or the working directory outside a repository. */
  root: string;
  /** Where relative paths and commands start. */
  cwd: string;
  inRepository: boolean;
}

/** Looks for `.git` directly, because starting git would cost more than the rest of the launch. */
export function findWorkspace(directory: string): Workspace {
  const cwd = existingPath(directory);
  for (let folder = cwd;; folder = dirname(folder)) {
    if (holdsRepository(folder)) return { root: folder, cwd, inRepository: true };
    if (folder === dirname(folder)) return { root: cwd, cwd, inRepository: false };
  }
}

/** git ignores an empty `.git` folder. Treating it as a repository would pull its siblings into the project. */
function holdsRepository(folder: string): boolean {
  const path = join(folder, ".git");
  const info = statIfExists(path);
  return info !== undefined && (!info.isDirectory || namesIn(path).length > 0);
}
