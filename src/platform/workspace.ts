import { statIfThere } from "./files.ts";
import { dirname, existingPath, join } from "./paths.ts";

/** Where tools work. Both paths have their symlinks resolved. */
export interface Workspace {
  /** The git root, or the working directory outside a repository. */
  root: string;
  /** Where relative paths and commands start. */
  cwd: string;
  inRepository: boolean;
}

/** Looks for `.git` itself, because starting git would cost more than the rest of the launch. */
export function findWorkspace(directory: string): Workspace {
  const cwd = existingPath(directory);
  for (let folder = cwd;; folder = dirname(folder)) {
    if (statIfThere(join(folder, ".git"))) return { root: folder, cwd, inRepository: true };
    if (folder === dirname(folder)) return { root: cwd, cwd, inRepository: false };
  }
}
