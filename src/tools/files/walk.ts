import type { Environment } from "../../platform/environment.ts";
import { Git } from "../../platform/git.ts";
import { isWithin, join, relative } from "../../platform/paths.ts";
import { probe } from "../../platform/probe.ts";
import { sleep } from "../../platform/time.ts";
import type { Locator } from "../tool.ts";
import { IgnoreRules } from "./ignore_rules.ts";

const BATCH = 200;

export interface Walk {
  locator: Locator;
  hides(path: string): boolean;
  env: Environment;
  signal: AbortSignal;
}

/**
 * The files below a folder, in order and in batches, but for what is ignored or hidden. Symlinks are listed and
 * never followed. A folder that is asked for by name is searched even if it is ignored.
 */
export async function* walkFiles(start: string, walk: Walk): AsyncGenerator<string[]> {
  let batch: string[] = [];
  let visited = 0;
  for (const { path, isFile } of entriesBelow(start, await rulesAt(start, walk), walk.hides)) {
    if (isFile) batch.push(path);
    if (++visited % BATCH) continue;
    yield batch;
    batch = [];
    await sleep(0, walk.signal);
  }
  yield batch;
}

function* entriesBelow(
  folder: string,
  rules: IgnoreRules,
  hides: Walk["hides"],
): Generator<{ path: string; isFile: boolean }> {
  for (const { name, isDirectory } of sortedEntries(folder)) {
    const path = join(folder, name);
    if (name === ".git" || rules.ignores(path, isDirectory) || hides(path)) continue;
    yield { path, isFile: !isDirectory };
    if (isDirectory) yield* entriesBelow(path, rules.entering(path), hides);
  }
}

function sortedEntries(folder: string): Deno.DirEntry[] {
  return probe(() => [...Deno.readDirSync(folder)])?.sort((a, b) => a.name < b.name ? -1 : 1) ?? [];
}

async function rulesAt(start: string, { locator: { workspace }, env }: Walk): Promise<IgnoreRules> {
  const alone = (folder: string): IgnoreRules => IgnoreRules.defaults(folder).entering(folder);
  const { root, inRepository } = workspace;
  if (!isWithin(root, start)) return alone(start);
  const gitFiles = inRepository ? [await new Git(root, env).globalIgnoreFile(), join(root, ".git/info/exclude")] : [];
  let rules = IgnoreRules.defaults(root).entering(root, gitFiles);
  let folder = root;
  for (const name of relative(root, start).split("/").filter(Boolean)) {
    folder = join(folder, name);
    rules = rules.ignores(folder, true) ? alone(folder) : rules.entering(folder);
  }
  return rules;
}
