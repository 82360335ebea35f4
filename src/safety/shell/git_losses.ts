import { unescapeGlob } from "../glob.ts";
import type { Step } from "./line.ts";
import { changeFolder } from "./locate.ts";
import { GIT_OPTIONS, lookUp, type Options, parseOptions } from "./options.ts";

export interface GitCall {
  subcommand: string;
  args: string[];
  /** Where it runs, after `-C` and `--work-tree`. */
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
    /^(?:expire|delete|drop)$/.test(verb) && "erases the reflog, by which lost commits are found",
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

/** What the call destroys inside the repository. It completes "`command` …". */
export function historyLoss(call: GitCall): string | undefined {
  const options = optionsOf(call);
  return options && lookUp(HISTORY, call.subcommand)?.(options, call) || undefined;
}

/** Whether it throws away uncommitted work in its working tree. */
export function discardsWork(call: GitCall): boolean {
  const options = optionsOf(call);
  return !!options && !!lookUp(DISCARDS, call.subcommand)?.(options, call.args);
}

/** The words for the folders from which it removes whole repositories, as `git clean` does when forced twice. */
export function sweptFolders(call: GitCall): string[] {
  const operands = call.subcommand === "clean" ? optionsOf(call)?.operands : undefined;
  const forces = call.args.flatMap((arg) =>
    arg === "--force" ? [arg] : /^-[a-z]+$/i.test(arg) && arg.match(/f/g) || []
  );
  return !operands || forces.length < 2 ? [] : operands.length > 0 ? operands : ["."];
}

/** The word for the worktree that it removes with its uncommitted work. */
export function removedWorktree(call: GitCall): string | undefined {
  const options = call.subcommand === "worktree" ? optionsOf(call) : undefined;
  return options?.operands[0] === "remove" && options.has("-f --force") ? options.operands[1] : undefined;
}
