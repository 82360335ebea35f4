import { fileURLToPath } from "node:url";
import { dirname, isAbsolute, join, normalize, realPath } from "../platform/paths.ts";
import type { Environment } from "../platform/environment.ts";
import { namesIn, tryOrUndefined } from "../util/attempt.ts";
import { otherCommandLines } from "../platform/process_table.ts";

/** How this kolk came onto the machine, which decides who may replace or remove it. */
export type Installation =
  /** `path` is the file itself, and `calledAs` may be a link to it. */
  | { kind: "compiled"; path: string; calledAs: string }
  /** `unpacked` is the folder that it runs from. */
  | { kind: "self-extracting"; path: string; calledAs: string; unpacked: string }
  | { kind: "npm" }
  | { kind: "checkout" };

export interface Origin {
  /** The program that runs: Deno, unless kolk is compiled. */
  runtime: string;
  standalone: boolean;
  /** The self-extracting file, if it was one that started the runtime. */
  outerFile: string | undefined;
  /** The URL of a file of kolk's own code. */
  code: string;
}

export function installationOf({ runtime, standalone, outerFile, code }: Origin): Installation {
  // Linux marks the path of a program that has been replaced since it started.
  const calledAs = outerFile ?? (standalone ? runtime.replace(/ \(deleted\)$/, "") : undefined);
  const path = calledAs === undefined ? fileURLToPath(code) : realPath(calledAs);
  if (path.split(/[\\/]/).includes("node_modules")) return { kind: "npm" };
  if (calledAs === undefined) return { kind: "checkout" };
  if (outerFile === undefined) return { kind: "compiled", path, calledAs };
  // The code is in <unpacked>/app/.
  return { kind: "self-extracting", path, calledAs, unpacked: dirname(dirname(fileURLToPath(code))) };
}

export function thisInstallation(): Installation {
  return installationOf({
    runtime: Deno.execPath(),
    standalone: Deno.build.standalone,
    outerFile: (globalThis as { kolkExecutable?: string }).kolkExecutable,
    code: import.meta.url,
  });
}

// The folders that a self-extracting kolk unpacks itself into, as scripts/build/header.sh names them.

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
