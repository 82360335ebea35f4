// The folders that a self-extracting kolk unpacks itself into, as scripts/build/header.sh names them.
import type { Environment } from "../platform/environment.ts";
import { isAbsolute, join, normalize } from "../platform/paths.ts";
import { namesIn, tryOrUndefined } from "../util/attempt.ts";
import { otherCommandLines } from "../platform/process_table.ts";

const BUILD_FOLDER = /^[0-9a-f]{16}$/;
export const HALF_UNPACKED = /^\.unpacking\.\w{6}$/;

/** Those that exist. In the temporary folder, only one of this user's own counts. */
export function unpackRoots({ HOME = "", XDG_CACHE_HOME = "", TMPDIR = "" }: Environment): string[] {
  const caches = [XDG_CACHE_HOME, HOME && join(HOME, ".cache")].filter(isAbsolute).map((cache) => join(cache, "kolk"));
  const fallback = join(isAbsolute(TMPDIR) ? TMPDIR : "/tmp", `kolk-cache-${Deno.uid()}`);
  return [...new Set([...caches, fallback])].filter((root) => {
    const info = tryOrUndefined(() => Deno.lstatSync(root));
    return info?.isDirectory && (root !== fallback || info.uid === Deno.uid());
  });
}

/** A build that another kolk runs from must stay, since that loads its code as it needs it. */
export async function unpackedBuilds(root: string): Promise<{ path: string; inUse: boolean }[]> {
  const paths = namesIn(root).filter((name) => BUILD_FOLDER.test(name)).map((name) => join(root, name));
  const running = (await otherCommandLines()).map((line) => normalize(line.replace(/ run -A .*/s, "")));
  return paths.filter((path) => tryOrUndefined(() => Deno.lstatSync(path))?.isDirectory).map((path) => ({
    path,
    inUse: running.includes(join(path, "deno")),
  }));
}
