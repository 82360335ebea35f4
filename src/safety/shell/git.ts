import { dirname, isWithin, resolve } from "../../platform/paths.ts";
import { unescapeGlob } from "../glob.ts";
import type { Policy, PolicyPaths } from "../policy.ts";
import { entriesOf, exists } from "../target.ts";
import { type CommandLine, isKnown, type Step } from "./command_line.ts";
import { GIT_OPTIONS, isOneOf, lookUp, type Options, parseOptions } from "./options.ts";
import { changeFolder } from "./resolve_path.ts";

export interface GitCall {
  subcommand: string;
  args: string[];
  /** The working directory after `-C` and `--work-tree`. */
  folder: string;
  /** The values of `-c`. */
  settings: string[];
}

export function gitCallOf({ program, args, cwd }: Step): GitCall | undefined {
  if (program !== "git") return undefined;
  const { operands: [subcommand = "", ...rest], values } = parseOptions(args, GIT_OPTIONS, true);
  const folder = [...values("-C"), ...values("--work-tree")].reduce(changeFolder, cwd);
  return { subcommand, args: rest, folder, settings: values("-c").map(unescapeGlob) };
}

type Effect = (options: Options, call: GitCall) => string | false;

const PRUNES = "deletes the commits and files that no branch refers to";

const HISTORY: Readonly<Record<string, Effect>> = {
  "stash": ({ operands: [verb] }) =>
    (verb === "drop" || verb === "clear") && "deletes stashed work (`git stash pop` applies it first)",
  "reflog": ({ operands: [verb = ""] }) =>
    /^(?:expire|delete|drop)$/.test(verb) && "erases the reflog, which is needed to find lost commits",
  "prune": () => PRUNES,
  "gc maintenance": ({ values }, { settings }) =>
    (values("--prune").some((date) => date !== "never") ||
      settings.some((setting) => /^gc\..*expire\w*=(?!never)/i.test(setting))) && PRUNES,
  "repack": ({ has }) => has("-a") && has("-d") && !has("-k --keep-unreachable --cruft") && PRUNES,
  "branch": ({ has }) =>
    (has("-D") || (has("-d --delete") && has("-f --force"))) && !has("-r --remotes") &&
    "deletes a branch that may not be merged (`git branch -d` deletes one that is)",
  "update-ref": ({ has }) => has("-d") && "deletes a ref and its reflog",
  "filter-repo": ({ has }) => !has("--analyze") && "rewrites the history and deletes the old one",
};

const always = (): boolean => true;

const DISCARDS: Readonly<Record<string, (options: Options, args: string[]) => boolean>> = {
  "clean": always,
  "reset": ({ has }) => has("--hard"),
  "restore": ({ has }) => !has("-S --staged") || has("-W --worktree"),
  "checkout": ({ has, operands }, args) => has("-f --force") || args.includes("--") || operands.includes("."),
  "switch": ({ has }) => has("-f --force --discard-changes"),
  "rm": ({ has }) => has("-f --force") && !has("--cached"),
};

function optionsOf({ args }: GitCall): Options | undefined {
  const options = parseOptions(args, "-m --message -e --exclude");
  return options.has("-n --dry-run -h --help") ? undefined : options;
}

/** Describes what the call destroys in the repository, to complete the sentence "`command` …". */
export function historyLoss(call: GitCall): string | undefined {
  const options = optionsOf(call);
  return options && lookUp(HISTORY, call.subcommand)?.(options, call) || undefined;
}

/** Whether the call discards uncommitted work. */
export function discardsWork(call: GitCall): boolean {
  const options = optionsOf(call);
  return !!options && !!lookUp(DISCARDS, call.subcommand)?.(options, call.args);
}

/** Returns the folders from which `git clean -ff` would remove whole repositories. */
export function sweptFolders(call: GitCall): string[] {
  const operands = call.subcommand === "clean" ? optionsOf(call)?.operands : undefined;
  const forces = call.args.flatMap((arg) =>
    arg === "--force" ? [arg] : /^-[a-z]+$/i.test(arg) && arg.match(/f/g) || []
  );
  return !operands || forces.length < 2 ? [] : operands.length > 0 ? operands : ["."];
}

/** Returns the worktree that the call removes along with its uncommitted work. */
export function removedWorktree(call: GitCall): string | undefined {
  const options = call.subcommand === "worktree" ? optionsOf(call) : undefined;
  return options?.operands[0] === "remove" && options.has("-f --force") ? options.operands[1] : undefined;
}

const PATCH = "-p -u --patch -U --unified -L --word-diff --cc";
const SUMMARY = "--stat --shortstat --numstat --name-only --name-status --summary --quiet -s --no-patch";
/** These options select what is compared. Only they are passed on, so that the query writes and runs nothing. */
const CHOOSES =
  /^(?:--|-n?\d+|--(?:cached|staged|all|merge-base|branches|tags|remotes|reflog|first-parent|no-merges)|--(?:max-count|skip|since|until|author|grep|diff-filter)=.*)$/s;
const VALUED = "-n -S -G -L --max-count --skip --since --until --author --grep";
const LISTING = ["--name-only", "-z", "--no-renames", "--no-relative", "--no-ext-diff", "--no-textconv"];
const COMMITS = [...LISTING, "--format=", "--no-show-signature", "-m"];

export function showsContent({ subcommand, args }: GitCall): boolean {
  const { has, operands } = parseOptions(args, "-m --message");
  if (isOneOf(subcommand, "diff show")) return has(PATCH) || !has(SUMMARY);
  if (isOneOf(subcommand, "log whatchanged reflog diff-tree diff-index diff-files")) return has(PATCH);
  if (subcommand === "stash") return operands[0] === "show" && has(PATCH);
  if (subcommand === "status") return has("-v --verbose");
  return isOneOf(subcommand, "grep archive format-patch");
}

/** Asks git which files the call would print. Returns absolute paths, or undefined if git cannot tell. */
export async function filesShownBy(
  call: GitCall,
  line: CommandLine,
  { git, places }: Policy,
): Promise<string[] | undefined> {
  const { folder } = call;
  if (!git || !call.args.every(isKnown) || call.args.includes("--no-index") || !usesOwnRepository(folder, places)) {
    return undefined;
  }
  // An earlier step may stage or commit what is only in the working tree now.
  const stages = line.steps.some((step) => isOneOf(gitCallOf(step)?.subcommand ?? "-", "add commit stash"));
  const queries = [
    listingArgs(call, places),
    ...stages ? [["status", "--porcelain", "-z", "-uall", "--no-renames"]] : [],
  ];
  const files: string[][] = [];
  for (const query of queries) {
    const answer = await git(["-C", folder, ...query]);
    if (answer === undefined) return undefined;
    files.push(answer.split("\0").map((name) => query[0] === "status" ? name.slice(3) : name.replace(/^\n/, "")));
  }
  return [...new Set(files.flat())].filter(Boolean).map((name) => resolve(places.root, name));
}

function listingArgs({ subcommand, args: globs, folder }: GitCall, places: PolicyPaths): string[] {
  const args = globs.map(unescapeGlob);
  const chosen = args.flatMap((arg, i) => {
    if (isOneOf(args[i - 1] ?? "-", VALUED)) return args[i - 1] === "-n" && /^\d+$/.test(arg) ? [`-${arg}`] : [];
    return !arg.startsWith("-") || CHOOSES.test(arg) ? [arg] : [];
  });
  if (subcommand === "status") return ["diff", ...LISTING, "HEAD"];
  if (subcommand === "stash") return ["stash", "show", "--include-untracked", ...LISTING, ...chosen.slice(1)];
  if (subcommand === "diff") return ["diff", ...LISTING, ...chosen];
  if (subcommand === "show") {
    // `revision:path` names its file, and is judged as any named path is.
    const commits = chosen.filter((arg) => !/^[^:]*:[^!(/]/.test(arg));
    return commits.length === 0 && chosen.length > 0 ? ["log", "-0"] : ["show", ...COMMITS, ...commits];
  }
  if (!isOneOf(subcommand, "grep archive")) return ["log", ...COMMITS, ...chosen];
  const options = parseOptions(args, "-e -f -A -B -C -m -o --output");
  const operands = options.operands.slice(options.has("-e -f") ? 0 : 1);
  const paths = args.includes("--")
    ? args.slice(args.indexOf("--") + 1)
    : operands.filter((word) => exists(resolve(folder, word), places));
  const others = options.has("--untracked") ? ["--others"] : [];
  return ["ls-files", "-z", "--full-name", "--cached", ...others, "--", ...paths];
}

/** A clone can contain a folder that git treats as a repository, with settings that run programs. */
function usesOwnRepository(folder: string, places: PolicyPaths): boolean {
  if (!isKnown(folder)) return false;
  const real = places.realPath(folder);
  if (!isWithin(places.root, real)) return false;
  for (let at = real; at !== places.root; at = dirname(at)) {
    if (entriesOf(at, places).some((name) => name === ".git" || name === "HEAD")) return false;
  }
  return entriesOf(places.root, places).includes(".git");
}
