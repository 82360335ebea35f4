import { absolutePath, isWithin, realPath, relative } from "../platform/paths.ts";
import type { Workspace } from "../platform/workspace.ts";
import { KolkError } from "../protocol/errors.ts";
import { hiddenFromSearch } from "../safety/judge.ts";
import type { Policy } from "../safety/policy.ts";
import { namesIn } from "../util/attempt.ts";
import type { PathResolver } from "./tool.ts";

export function pathResolverFor(workspace: Workspace, policy: () => Policy, database: string): PathResolver {
  // Closing any handle on these drops the locks that SQLite holds for this process, so no tool may open them.
  const sidecar = `${database}-`;
  const isDatabase = (path: string): boolean => path === database || path.startsWith(sidecar);
  return {
    workspace,
    resolve(path): string {
      if (path.includes("\0")) throw new KolkError("The path contains a NUL character. Send the plain file name.");
      const real = realPath(absolutePath(path, policy().places));
      if (isDatabase(real)) throw new KolkError(`${path} is kolk's own session store. Use the sessions tool instead.`);
      return real;
    },
    show(path): string {
      // `relative` is too slow for a listing of a large project.
      const below = workspace.cwd.endsWith("/") ? workspace.cwd : `${workspace.cwd}/`;
      if (path.startsWith(below)) return path.slice(below.length) || ".";
      return isWithin(workspace.root, path) ? relative(workspace.cwd, path) || "." : path;
    },
    hiddenFrom(tool): (path: string) => boolean {
      const isHidden = hiddenFromSearch(policy(), namesIn, tool);
      return (path) => isDatabase(path) || isHidden(path);
    },
  };
}
