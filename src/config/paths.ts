import type { Environment } from "../platform/environment.ts";
import { fileError } from "../platform/files.ts";
import { absolutePath, join, realPath, resolve } from "../platform/paths.ts";
import { usageError } from "../protocol/errors.ts";

export interface Paths {
  home: string;
  kolkHome: string;
  settings: string;
  trust: string;
  logs: string;
  /** The user's personal notes file. */
  notes: string;
  indexes: string;
}

export function preparePaths(env: Environment, cwd: string): Paths {
  const paths = findPaths(env, cwd);
  try {
    Deno.mkdirSync(paths.kolkHome, { recursive: true, mode: 0o700 });
  } catch (error) {
    throw fileError(`create kolk's folder ${paths.kolkHome} (KOLK_HOME)`, error);
  }
  return paths;
}

export function findPaths(env: Environment, cwd: string): Paths {
  const home = env.HOME || env.USERPROFILE || env.KOLK_HOME;
  if (!home) throw usageError("Neither HOME nor KOLK_HOME is set. Set KOLK_HOME to a folder for kolk's files.");
  const from = { cwd, home: realPath(resolve(cwd, home)) };
  const kolkHome = realPath(absolutePath(env.KOLK_HOME || "~/.kolk", from));
  return {
    home: from.home,
    kolkHome,
    settings: join(kolkHome, "settings.json"),
    trust: join(kolkHome, "trust.json"),
    notes: join(kolkHome, "notes.md"),
    indexes: join(kolkHome, "index"),
    logs: env.KOLK_LOG_DIR ? absolutePath(env.KOLK_LOG_DIR, from) : join(kolkHome, "logs"),
  };
}

export function databasePath({ home, kolkHome }: Paths, configured = "kolk.db"): string {
  return realPath(absolutePath(configured, { cwd: kolkHome, home }));
}

export function projectSettingsPath(project: string): string {
  return join(project, ".kolk", "settings.json");
}
