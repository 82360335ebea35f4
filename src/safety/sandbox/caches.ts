import { delimiter, isAbsolute, isWithin, join, resolve } from "../../platform/paths.ts";
import type { Disk } from "../../platform/sandbox/disk.ts";
import type { PolicyPaths } from "../policy.ts";

export type System = typeof Deno.build.os;

export interface Caches {
  folders: string[];
  /** Lock files next to the folders. They are writable only if they already exist. */
  files: string[];
}

/**
 * Returns the download and build caches of the toolchains on PATH. It excludes folders whose programs are later run
 * unchecked: `~/.cargo/bin`, npm's `_npx`, and Deno's cache, which may hold kolk's own libraries.
 */
export function toolchainCaches(places: PolicyPaths, system: System, disk: Disk): Caches {
  const { home, env } = places;
  const onPath = (env.PATH ?? "").split(delimiter).filter(isAbsolute);
  const isInstalled = (program: string): boolean => onPath.some((folder) => disk.entry(join(folder, program)));
  const from = (variable: string, usual: string): string => {
    const [set = ""] = env[variable]?.split(delimiter) ?? [];
    return isAbsolute(set) ? resolve(set) : usual;
  };
  const cache = system === "darwin" ? join(home, "Library/Caches") : xdgCache(places);
  const npm = from("npm_config_cache", from("NPM_CONFIG_CACHE", join(home, ".npm")));
  const cargo = from("CARGO_HOME", join(home, ".cargo"));
  const go = from("GOPATH", join(home, "go"));
  const pnpm = system === "darwin" ? "Library/pnpm/store" : ".local/share/pnpm/store";
  const byProgram = {
    npm: [join(npm, "_cacache"), join(npm, "_logs")],
    pnpm: [join(home, pnpm), join(cache, "pnpm")],
    yarn: [from("YARN_CACHE_FOLDER", join(cache, system === "darwin" ? "Yarn" : "yarn"))],
    bun: [join(home, ".bun/install/cache")],
    python3: [from("PIP_CACHE_DIR", join(cache, "pip"))],
    uv: [from("UV_CACHE_DIR", join(xdgCache(places), "uv"))],
    go: [from("GOCACHE", join(cache, "go-build")), from("GOMODCACHE", join(go, "pkg/mod")), join(go, "pkg/sumdb")],
    cargo: [join(cargo, "registry"), join(cargo, "git")],
    ccache: [from("CCACHE_DIR", join(cache, "ccache"))],
    mvn: [join(home, ".m2/repository")],
  };
  // A variable or a link may point a cache at a folder that holds much more.
  const precious = [home, places.root, ...onPath].map(places.realPath);
  const isOnlyCache = (folder: string): boolean => !precious.some((path) => isWithin(places.realPath(folder), path));
  return {
    folders: Object.entries(byProgram).flatMap(([program, folders]) => isInstalled(program) ? folders : [])
      .filter(isOnlyCache),
    files: [".package-cache", ".package-cache-mutate"].map((name) => join(cargo, name))
      .filter((file) => disk.entry(file)?.kind === "file"),
  };
}

export function xdgCache({ home, env: { XDG_CACHE_HOME = "" } }: PolicyPaths): string {
  return isAbsolute(XDG_CACHE_HOME) ? XDG_CACHE_HOME : join(home, ".cache");
}
