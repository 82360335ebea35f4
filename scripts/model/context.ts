import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import type { Environment } from "../../src/platform/environment.ts";

export type Log = (line: string) => void;

export interface Options {
  /** Defaults to this process's environment. */
  env?: Environment;
  /** Gets progress, a line at a time. */
  log?: Log;
}

/** What every step of the set-up needs to know. */
export interface Context {
  env: Environment;
  log: Log;
  folders: Record<"root" | "home" | "programs" | "models" | "downloads" | "logs", string>;
}

const DEFAULT_ROOT = fileURLToPath(new URL("../../.local", import.meta.url));

export function contextOf({ env = Deno.env.toObject(), log = (): void => {} }: Options): Context {
  const root = resolve(env.KOLK_LOCAL_DIR || DEFAULT_ROOT);
  return {
    env,
    log,
    folders: {
      root,
      home: join(root, "home"),
      programs: join(root, "programs"),
      models: join(root, "models"),
      // This one gets deleted, so its name must be none that a folder of the user's could have.
      downloads: join(root, "kolk-import"),
      logs: join(root, "logs"),
    },
  };
}
