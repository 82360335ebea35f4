import type { Paths } from "../config/paths.ts";
import type { Settings } from "../config/schema.ts";
import type { Environment } from "../platform/environment.ts";
import type { Git } from "../platform/git.ts";
import type { Scrub } from "../safety/scrubber.ts";
import type { Store } from "../store/store.ts";
import type { PathResolver } from "../tools/tool.ts";

/** The session services that this layer uses. */
export interface ContextDeps {
  store: Store;
  paths: Paths;
  settings: Settings;
  env: Environment;
  resolver: PathResolver;
  git: Git;
  scrub: Scrub;
  warn(message: string): void;
  /** Reports what a search for code is looking at, and "" at its end. */
  onLocating(text: string): void;
  /** Throws unless this real path outside the project may be read. It may ask the user. */
  admitMention(path: string, signal: AbortSignal): Promise<void>;
}
