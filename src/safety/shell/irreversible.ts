// Finds what a command would destroy that no snapshot covers: git's own data, and trees outside the project.
import { basename, dirname, isAbsolute, isWithin, join, relative } from "../../platform/paths.ts";
import { SCRATCH } from "../floor/system.ts";
import { namesOf } from "../glob.ts";
import { isGitData } from "../judge_file.ts";
import type { PolicyPaths } from "../policy.ts";
import { xdgCache } from "../sandbox/caches.ts";
import { entriesOf, exists, expand, MAX_MATCHES, mayHold, type Target, textOf } from "../target.ts";
import { quote } from "../verdicts.ts";
import { type CommandLine, isKnown, type Step } from "./command_line.ts";
import { searchesBehind } from "./find.ts";
import { discardsWork, gitCallOf, historyLoss, removedWorktree, sweptFolders } from "./git.ts";
import { isOneOf, parseOptions } from "./options.ts";
import { locate } from "./resolve_path.ts";
import { directionOf, type Touch } from "./touched_paths.ts";
import { GENERATED, walk } from "./walk.ts";

const KEEP_CONTENT = "touch mkdir chmod chown chgrp chattr chflags setfacl trash trash-put rmdir git";
/** Build tools clone their dependencies into these. */
const BUILD_OUTPUT = /^(?:[._]?build|target)$/;
/** Sample files of a repository, to test whether a `find` would reach into one. */
const GIT_FILES = [
  ...["HEAD", "index", "packed-refs", "refs/heads/main", "refs/stash", "logs/HEAD"],
  ...["objects/3f/9a1c", "objects/pack/pack-3f9a.pack", "objects/pack/pack-3f9a.idx"],
];

export interface Loss {
  /** Absent for a redirection. */
  step: Step | undefined;
  /** This completes the sentence "`command` …". */
  effect: string;
}

export function* lossesOf(line: CommandLine, touches: readonly Touch[], places: PolicyPaths): Generator<Loss> {
  for (const step of line.steps) {
    const effect = lossByGit(step, places);
    if (effect) yield { step, effect };
  }
  for (const touch of touches) {
    const { step } = touch;
    if (directionOf(touch) === "read" || (step && keepsContent(step))) continue;
    const effect = lossByTouch(touch, touches, places) ?? lossByFind(touch, line, places);
    if (effect) yield { step, effect };
  }
}

function keepsContent({ program, args }: Step): boolean {
  return isOneOf(program, KEEP_CONTENT) || (program === "rsync" && parseOptions(args).has("-n --dry-run"));
}

function lossByGit(step: Step, places: PolicyPaths): string | undefined {
  const call = gitCallOf(step);
  if (!call) return undefined;
  const folder = isKnown(call.folder) ? places.realPath(call.folder) : undefined;
  if (folder && isDisposable(folder, places)) return undefined;
  if (folder && !isWithin(places.root, folder) && discardsWork(call)) {
    return `discards uncommitted work in ${quote(folder)}, outside the project`;
  }
  const pathsOf = (word = ""): string[] =>
    locate(word, call.folder, false, places).flatMap((target) => expand(target, places));
  const repository = sweptFolders(call).flatMap((word) => pathsOf(word)).flatMap((path) => repositoriesIn(path, places))
    .find((repository) => dirname(repository) !== folder);
  if (repository) return deletesRepository(repository);
  return historyLoss(call) ??
    pathsOf(removedWorktree(call)).map((path) => lossOfTree(path, "deletes", places)).find(Boolean);
}

function lossByTouch(touch: Touch, touches: readonly Touch[], places: PolicyPaths): string | undefined {
  const { use, recursive, target } = touch;
  const paths = expand(widened(target, places), places).filter((path) => !isDisposable(path, places));
  if (paths.length >= MAX_MATCHES && !isWithin(places.root, target.path)) {
    return `changes more files in ${quote(target.path)}, outside the project, than kolk can save`;
  }
  const verb = use === "delete" ? "deletes" : use === "move" ? "moves" : "overwrites";
  // A move loses nothing, unless it ends in a temporary folder or in one that the line deletes.
  const isDoomed = (path: string): boolean =>
    isDisposable(path, places) || touches.some((other) => other.use === "delete" && mayHold(other.target, path));
  const isDiscarded = use === "move" &&
    touches.some((other) => other.step === touch.step && other.use === "link" && isDoomed(other.target.path));
  for (const path of paths) {
    const isFolder = entriesOf(path, places).length > 0;
    if (isGitData(path) && (recursive || !isFolder) && exists(path, places)) return changesGitData(verb, path);
    if (!isFolder || !recursive || places.realPath(path) !== path || (use === "move" && !isDiscarded)) continue;
    const [repository] = use === "write" ? [] : repositoriesIn(path, places);
    const loss = repository ? deletesRepository(repository) : lossOfTree(path, verb, places);
    if (loss) return loss;
  }
  for (const path of overwrittenByCopy(touch, places)) {
    if (isDisposable(path, places)) continue;
    if (isGitData(path)) return changesGitData(verb, path);
    if (!isWithin(places.root, path)) return `overwrites ${quote(path)}, outside the project`;
  }
  return undefined;
}

/** Outside the project and in `.git`, a name that is only known at run time may be that of any entry. */
function widened(target: Target, { root }: PolicyPaths): Target {
  if (isWithin(root, target.path) && !isGitData(textOf(target))) return target;
  return { ...target, globs: target.globs.map((glob) => [...glob].map((c) => isKnown(c) ? c : "*").join("")) };
}

/** Returns the existing entries that a recursive copy would overwrite. */
function overwrittenByCopy({ target, copies = [], cwd }: Touch, places: PolicyPaths): string[] {
  if (target.globs.length > 0) return [];
  return copies.flatMap(({ word, merges }) =>
    locate(word, cwd, true, places).flatMap((source) => expand(source, places)).flatMap((source) => {
      const folder = merges ? target.path : join(target.path, basename(source));
      const present = new Set(entriesOf(folder, places));
      return entriesOf(source, places).filter((name) => present.has(name)).map((name) => join(folder, name));
    })
  );
}

/** `find` descends into `.git` like any other folder. */
function lossByFind(touch: Touch, line: CommandLine, places: PolicyPaths): string | undefined {
  const takesFolders = touch.recursive && touch.use === "delete" && touch.step?.program !== "find";
  for (const { folder, selects } of searchesBehind(touch.word, line, places)) {
    for (const repository of repositoriesIn(folder, places)) {
      const isHit = GIT_FILES.map((file) => join(repository, file)).filter((file) => isWithin(folder, file))
        .some((file) => {
          const names = relative(folder, file).split("/");
          return selects(names.join("/"), false) ||
            (takesFolders && names.some((_, depth) => depth > 0 && selects(names.slice(0, depth).join("/"), true)));
        });
      if (isHit) {
        return `also reaches git's own data in ${quote(repository)} (add \`-not -path '*/.git/*'\` to the find)`;
      }
    }
  }
  return undefined;
}

/** Returns the `.git` folders below or around a folder. A submodule's `.git` is only a pointer. */
function repositoriesIn(folder: string, places: PolicyPaths): string[] {
  if (isDisposable(folder, places)) return [];
  if (isGitData(folder)) return [folder.replace(/(\/\.git)\/.*/i, "$1")];
  const isOutput = isWithin(places.root, folder) && BUILD_OUTPUT.test(basename(folder));
  const enters = (name: string): boolean =>
    !isOutput && name !== ".git" && !GENERATED.test(name) && !BUILD_OUTPUT.test(name);
  return [...walk(folder, places, enters)].flatMap((path) =>
    path?.endsWith("/.git") && entriesOf(path, places).includes("HEAD") ? [path] : []
  );
}

function lossOfTree(path: string, verb: string, places: PolicyPaths): string | undefined {
  const isSafe = isWithin(places.root, path) || isDisposable(path, places);
  return isSafe ? undefined : `${verb} the files in ${quote(path)}, outside the project`;
}

function changesGitData(verb: string, path: string): string {
  return `${verb} git's own data in ${quote(path)}`;
}

function deletesRepository(repository: string): string {
  return `deletes the git repository ${quote(dirname(repository))} with its history`;
}

const HOME_CACHES = [
  ...[".cache", "Library/Caches", "Library/Developer/Xcode/DerivedData", "AppData/Local/Temp"],
  ...[".npm", ".pnpm-store", ".local/share/pnpm/store", ".yarn/berry/cache", ".bun/install/cache", ".node-gyp"],
  ...[".cargo/registry", ".cargo/git", "go/pkg", ".m2/repository", ".gradle/caches", ".ivy2/cache", ".nuget/packages"],
];

/** Whether a real path lies in a temporary folder, a cache or a folder of installed dependencies. */
function isDisposable(path: string, places: PolicyPaths): boolean {
  const { root, home, project, env, realPath } = places;
  const base = [root, project, home].find((folder) => folder && isWithin(folder, path)) ?? "";
  if (namesOf(path.slice(base.length)).some((name) => GENERATED.test(name))) return true;
  const folders = [
    ...["/tmp", ...SCRATCH, env.TMPDIR ?? "", env.TEMP ?? "", xdgCache(places)].filter(isAbsolute),
    ...HOME_CACHES.map((name) => join(home, name)),
  ];
  return folders.map(realPath).some((folder) => {
    if (!isWithin(folder, path) || (base && isWithin(folder, base))) return false;
    // A project or home may itself be in a temporary folder. Its siblings there may be someone's work too.
    const top = join(folder, namesOf(path.slice(folder.length))[0] ?? "");
    return ![root, project, home].some((own) => own && isWithin(top, own));
  });
}
