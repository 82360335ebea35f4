import { join, relative } from "../../platform/paths.ts";
import type { Workspace } from "../../platform/workspace.ts";

/** Folders that models make up to stand for the project. */
const STAND_INS =
  /^\/(?:(?:home|Users)\/[^/]+(?:\/(?:my-?)?(?:project|repo|workspace|app))?|(?:absolute\/|full\/)?path\/to(?:\/(?:your|the))?(?:\/(?:project|repo))?|workspace|project|repo|app|testbed)(?:\/|$)/;

/**
 * The project's file that an absolute path plainly means, relative to the working directory. A path that exists,
 * or lies in a real folder, is taken at its word: only a made-up start is replaced.
 */
export function meantPath(
  path: string,
  { root, cwd }: Workspace,
  exists: (path: string) => boolean,
): string | undefined {
  if (!path.startsWith("/")) return undefined;
  const names = path.split("/").filter(Boolean);
  if (names.includes("..")) return undefined;
  const top = names.slice(0, names[0] === "home" || names[0] === "Users" ? 2 : 1);
  if (exists("/" + top.join("/"))) return undefined;

  for (let from = 0; from < names.length; from++) {
    const tail = names.slice(from);
    // The longest tail whose file, or at least whose folder, the project has.
    const base = [cwd, root].find((base) =>
      exists(join(base, ...tail)) || (tail.length > 1 && exists(join(base, ...tail.slice(0, -1))))
    );
    // A bare name is no match where the folders in between are not explained.
    const explained = tail.length > 1 || from === 0 ||
      from <= (STAND_INS.exec(path)?.[0].split("/").filter(Boolean).length ?? 0) + 1;
    if (base && explained) return relative(cwd, join(base, ...tail));
  }
  return STAND_INS.test(path) ? path.replace(STAND_INS, "") || "." : undefined;
}
