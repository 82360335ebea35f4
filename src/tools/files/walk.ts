import type { Environment } from "../../platform/environment.ts";
import { mayExist } from "../../platform/files.ts";
import { dirname, isWithin, join, relative } from "../../platform/paths.ts";
import { SearchPrograms } from "../../platform/search_programs.ts";
import { findWorkspace } from "../../platform/workspace.ts";
import { tryOrUndefined } from "../../util/attempt.ts";
import { sleep } from "../../util/time.ts";
import type { PathResolver } from "../tool.ts";
import type { IgnoreRules } from "./ignore_rules.ts";

const BATCH = 5000;
const FOLDERS_BETWEEN_PAUSES = 500;
const DEPENDENCIES = "node_modules";
/** ripgrep's ignore file, which git cannot apply. */
const DOT_IGNORE = ".ignore";

export interface WalkOptions {
  resolver: PathResolver;
  hides(path: string): boolean;
  env: Environment;
  signal: AbortSignal;
}

/**
 * Yields the absolute paths of the files below a folder that have the `ending` and are not ignored, in git's order and
 * in batches. Dotfiles are included, and symlinks are listed but not followed. `start` is listed even if ignored.
 */
export async function* listFiles(
  start: string,
  walk: Omit<WalkOptions, "hides">,
  ending = "",
): AsyncGenerator<string[]> {
  const programs = new SearchPrograms(walk.resolver.workspace.root, walk.env, walk.signal);
  const workspace = tryOrUndefined(() => findWorkspace(start));
  const names = workspace?.inRepository ? await listedByGit(workspace.root, start, programs) : [];
  if (!names.length) {
    return yield* readFolders(start, await rulesAt(start, walk.resolver, programs), ending, walk.signal);
  }

  const prefix = join(start, "/");
  let batch: string[] = [];
  for (const name of names) {
    const isRepository = name.endsWith("/");
    if (!isRepository && (!name.endsWith(ending) || batch.push(prefix + name) < BATCH)) continue;
    yield batch;
    batch = [];
    if (isRepository) yield* listFiles(prefix + name.slice(0, -1), walk, ending);
  }
  yield batch;
}

/** Returns nothing if git is missing, the folder is ignored, or a `.ignore` file applies. */
async function listedByGit(root: string, start: string, programs: SearchPrograms): Promise<string[]> {
  for (let folder = start; isWithin(root, folder); folder = dirname(folder)) {
    if (mayExist(join(folder, DOT_IGNORE))) return [];
    if (folder === root) break;
  }
  const names = await programs.listFiles(root, start, [`${DEPENDENCIES}/`, `!${DOT_IGNORE}`]);
  return names.some((name) => name.endsWith(`/${DOT_IGNORE}`)) ? [] : names;
}

async function* readFolders(
  start: string,
  rules: IgnoreRules,
  ending: string,
  signal: AbortSignal,
): AsyncGenerator<string[]> {
  let batch: string[] = [];
  let folders = 0;
  for (const path of entriesBelow(join(start, "/"), rules, ending)) {
    const isFull = path.endsWith("/") ? ++folders % FOLDERS_BETWEEN_PAUSES === 0 : batch.push(path) >= BATCH;
    if (!isFull) continue;
    yield batch;
    batch = [];
    await sleep(0, signal);
  }
  yield batch;
}

/** A folder's path ends in a slash, which also gives git's order. */
function* entriesBelow(folder: string, outerRules: IgnoreRules, ending: string): Generator<string> {
  const entries = tryOrUndefined(() => [...Deno.readDirSync(folder)]) ?? [];
  const names = entries.map(({ name, isDirectory }) => isDirectory ? `${name}/` : name).sort();
  const rules = outerRules.entering(folder, names);
  for (const name of names) {
    if (!name.endsWith("/") && !name.endsWith(ending)) continue;
    const path = folder + name;
    if (name === ".git" || name === ".git/" || name === `${DEPENDENCIES}/` || rules.ignores(path)) continue;
    yield path;
    if (name.endsWith("/")) yield* entriesBelow(path, rules, ending);
  }
}

/** Collects the rules of the folders above `start`, except those that would ignore `start` itself. */
async function rulesAt(start: string, { workspace }: PathResolver, programs: SearchPrograms): Promise<IgnoreRules> {
  const { IgnoreRules } = await import("./ignore_rules.ts");
  const { root, inRepository } = workspace;
  if (!isWithin(root, start)) return IgnoreRules.NONE;
  const gitFiles = inRepository ? [await programs.globalIgnoreFile(root), join(root, ".git/info/exclude")] : [];
  let folder = join(root, "/");
  let rules = IgnoreRules.NONE.with(folder, gitFiles);
  for (const name of relative(root, start).split("/").filter(Boolean)) {
    rules = rules.entering(folder);
    folder += `${name}/`;
    if (name === DEPENDENCIES || rules.ignores(folder)) rules = IgnoreRules.NONE;
  }
  return rules;
}
