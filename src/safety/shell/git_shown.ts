// Which files a git command would print. Only git can tell, so it is asked for their names.
import { dirname, isWithin, resolve } from "../../platform/paths.ts";
import { unescapeGlob } from "../glob.ts";
import type { Policy, PolicyPaths } from "../policy.ts";
import { entriesOf, exists } from "../target.ts";
import { type GitCall, gitCallOf } from "./git_losses.ts";
import { isKnown, type Line } from "./line.ts";
import { isOneOf, parseOptions } from "./options.ts";

const PATCH = "-p -u --patch -U --unified -L --word-diff --cc";
const SUMMARY = "--stat --shortstat --numstat --name-only --name-status --summary --quiet -s --no-patch";
/** Options that choose what is compared. Only these are passed on, so that asking writes and runs nothing. */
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

/** Absolute paths, or undefined where git cannot tell. */
export async function filesShownBy(call: GitCall, line: Line, { git, places }: Policy): Promise<string[] | undefined> {
  const { folder } = call;
  if (!git || !call.args.every(isKnown) || call.args.includes("--no-index") || !usesOwnRepository(folder, places)) {
    return undefined;
  }
  // An earlier step may stage or commit what is only in the working tree now.
  const stages = line.steps.some((step) => isOneOf(gitCallOf(step)?.subcommand ?? "-", "add commit stash"));
  const questions = [
    questionFor(call, places),
    ...stages ? [["status", "--porcelain", "-z", "-uall", "--no-renames"]] : [],
  ];
  const files: string[][] = [];
  for (const question of questions) {
    const answer = await git(["-C", folder, ...question]);
    if (answer === undefined) return undefined;
    files.push(answer.split("\0").map((name) => question[0] === "status" ? name.slice(3) : name.replace(/^\n/, "")));
  }
  return [...new Set(files.flat())].filter(Boolean).map((name) => resolve(places.root, name));
}

function questionFor({ subcommand, args: globs, folder }: GitCall, places: PolicyPaths): string[] {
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

/** A clone can bring along a folder that git takes for a repository, with settings that start programs. */
function usesOwnRepository(folder: string, places: PolicyPaths): boolean {
  if (!isKnown(folder)) return false;
  const real = places.realPath(folder);
  if (!isWithin(places.root, real)) return false;
  for (let at = real; at !== places.root; at = dirname(at)) {
    if (entriesOf(at, places).some((name) => name === ".git" || name === "HEAD")) return false;
  }
  return entriesOf(places.root, places).includes(".git");
}
