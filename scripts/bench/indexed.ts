// A project with a code index, reached through kolk's own code and not its binary.
import { join } from "node:path";
import { preparePaths } from "../../src/config/paths.ts";
import type { Settings } from "../../src/config/schema.ts";
import type { Environment } from "../../src/platform/environment.ts";
import { Git } from "../../src/platform/git.ts";
import { realPath } from "../../src/platform/paths.ts";
import { findWorkspace } from "../../src/platform/workspace.ts";
import type { CodeIndex } from "../../src/context/index/code_index.ts";
import { CodeLocator } from "../../src/context/locate/code_locator.ts";
import type { IndexRun } from "../../src/context/index/indexer.ts";
import type { ContextDeps } from "../../src/context/services.ts";
import { scrubberFor } from "../../src/safety/scrubber.ts";
import { Store } from "../../src/store/store.ts";
import { pathResolverFor } from "../../src/tools/path_resolver.ts";
import { run } from "../build/programs.ts";

export const UNHURRIED: IndexRun = {
  signal: new AbortController().signal,
  progress(): void {},
  mustYield: () => false,
};

export async function commitAll(root: string, env: Environment): Promise<void> {
  const identity = ["-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0"];
  for (const args of [["init", "-q"], ["add", "-A"], [...identity, "commit", "-qm", "Start"]]) {
    await run("git", args, { cwd: root, env, clearEnv: true });
  }
}

export async function contextDepsFor(root: string, env: Environment, settings: Settings): Promise<ContextDeps> {
  const paths = preparePaths(env, root);
  const workspace = findWorkspace(root);
  const store = await Store.open(join(paths.kolkHome, "kolk.db"));
  const places = { ...paths, ...workspace, ownFiles: [], env, realPath };
  const resolver = pathResolverFor(workspace, () => ({ tier: "ask", rules: [], places }), store.db.path);
  const git = new Git(workspace.root, env);
  return {
    store,
    paths,
    settings,
    env,
    resolver,
    git,
    scrub: scrubberFor({}),
    warn: console.error,
    onLocating(): void {},
    admitMention: () => Promise.reject(new Error("No mentions here.")),
  };
}

export function locatorWith(deps: ContextDeps, index: CodeIndex): CodeLocator {
  return new CodeLocator({
    ...deps,
    queryIndex: (query, clues, status) => index.lookUp({ query, clues, status, needsManualUpdate: true }),
  });
}
