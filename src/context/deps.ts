import type { Paths } from "../config/paths.ts";
import type { Settings } from "../config/schema.ts";
import type { Environment } from "../platform/environment.ts";
import type { Git } from "../platform/git.ts";
import type { Scrub } from "../safety/scrubber.ts";
import type { Store } from "../store/store.ts";
import type { PathResolver } from "../tools/tool.ts";

/** What a session gives to all that recalls things for it. */
export interface ContextDeps {
  store: Store;
  paths: Paths;
  settings: Settings;
  env: Environment;
  resolver: PathResolver;
  git: Git;
  scrub: Scrub;
  warn(message: string): void;
}
