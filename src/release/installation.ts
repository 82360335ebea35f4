import { fileURLToPath } from "node:url";
import { type Environment, ON_WINDOWS } from "../platform/environment.ts";
import { removeTree } from "../platform/files.ts";
import { dirname, fromSystem, isAbsolute, join, normalize, realPath } from "../platform/paths.ts";
import { otherCommandLines } from "../platform/process_table.ts";
import { namesIn, tryOrUndefined } from "../util/attempt.ts";

/** How kolk was installed, which determines how it can be updated or removed. */
export type Installation =
  /** `path` is the real file; `calledAs` may be a symlink to it. */
  | { kind: "compiled"; path: string; calledAs: string }
  /** `unpacked` is the folder that it runs from. */
  | { kind: "self-extracting"; path: string; calledAs: string; unpacked: string }
  | { kind: "npm" }
  | { kind: "checkout" };

export interface Origin {
  /** The running executable: Deno, unless kolk is compiled. */
  runtime: string;
  standalone: boolean;
  /** The self-extracting file that started the runtime, if any. */
  outerFile: string | undefined;
  /** The URL of one of kolk's own modules, which a self-extracting build has in `<unpacked>/app/`. */
  code: string;
}

export function installationOf({ runtime, standalone, outerFile, code }: Origin): Installation {
  // Linux appends " (deleted)" to the path of an executable that was replaced while running.
  const calledAs = outerFile ?? (standalone ? runtime.replace(/ \(deleted\)$/, "") : undefined);
  const path = calledAs === undefined ? fileURLToPath(code) : realPath(calledAs);
  if (path.split(/[\\/]/).includes("node_modules")) return { kind: "npm" };
  if (calledAs === undefined) return { kind: "checkout" };
  if (outerFile === undefined) return { kind: "compiled", path, calledAs };
  return { kind: "self-extracting", path, calledAs, unpacked: dirname(dirname(fromSystem(fileURLToPath(code)))) };
}

export function thisInstallation(): Installation {
  return installationOf({
    runtime: Deno.execPath(),
    standalone: Deno.build.standalone,
    outerFile: (globalThis as { kolkExecutable?: string }).kolkExecutable,
    code: import.meta.url,
  });
}

// These patterns must match the folder names in header.sh and launcher.go, in scripts/build/.

const BUILD_FOLDER = /^[0-9a-f]{16}$/;
export const HALF_UNPACKED = /^\.unpacking\.\w{6}$/;

/** Lists the existing cache folders. One in the temporary folder counts only if this user owns it. */
export function unpackRoots({ HOME = "", XDG_CACHE_HOME = "", TMPDIR = "" }: Environment): string[] {
  const caches = [XDG_CACHE_HOME, HOME && join(HOME, ".cache")].filter(isAbsolute).map((cache) => join(cache, "kolk"));
  const fallback = join(isAbsolute(TMPDIR) ? TMPDIR : "/tmp", `kolk-cache-${Deno.uid()}`);
  return [...new Set([...caches, fallback])].filter((root) => {
    const info = tryOrUndefined(() => Deno.lstatSync(root));
    return info?.isDirectory && (root !== fallback || info.uid === Deno.uid());
  });
}

/** A build that another kolk is running from must be kept, because kolk loads its code lazily. */
export async function unpackedBuilds(root: string): Promise<{ path: string; inUse: boolean }[]> {
  const paths = namesIn(root).filter((name) => BUILD_FOLDER.test(name)).map((name) => join(root, name));
  const running = (await otherCommandLines()).map((line) => normalize(line.replace(/ run -A .*/s, "")));
  return paths.filter((path) => tryOrUndefined(() => Deno.lstatSync(path))?.isDirectory).map((path) => ({
    path,
    inUse: ON_WINDOWS ? isLocked(join(path, "deno.exe")) : running.includes(join(path, "deno")),
  }));
}

/** Windows does not let a running program be opened for writing. */
function isLocked(program: string): boolean {
  try {
    Deno.openSync(program, { write: true }).close();
    return false;
  } catch (error) {
    return !(error instanceof Deno.errors.NotFound);
  }
}

/** Each build takes about 100 MB, and unpacks itself again if it is ever needed. */
export async function removeOlderBuilds(installation = thisInstallation()): Promise<void> {
  if (installation.kind !== "self-extracting") return;
  const running = installation.unpacked;
  const builtAt = (folder: string): number =>
    tryOrUndefined(() => Deno.statSync(join(folder, "app/main.js")).mtime?.getTime()) ?? 0;
  for (const { path, inUse } of await unpackedBuilds(dirname(running))) {
    if (!inUse && builtAt(path) < builtAt(running)) await removeTree(path).catch(() => {});
  }
}
