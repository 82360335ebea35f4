import { isWithin } from "../../platform/paths.ts";
import { isStream } from "../floor/system.ts";
import { hasWildcard, unescapeGlob } from "../glob.ts";
import type { PolicyPaths } from "../policy.ts";
import { isKnown, type Step } from "./command_line.ts";
import { fileUsesOf } from "./file_uses.ts";
import { isOneOf, lookUp, parseOptions } from "./options.ts";
import { parseCommandLine } from "./parser.ts";
import { locate } from "./resolve_path.ts";

type IsHarmless = (args: readonly string[]) => boolean;

const always: IsHarmless = () => true;
const without = (options: string): IsHarmless => (args) => !parseOptions(args).has(options);

/** These show no content, so a wildcard may name a link that leads out of the project. */
const NAMES_ONLY = "ls stat du wc echo pwd cd true false which basename dirname realpath readlink uname whoami";
/** The first operand of these is not a path. */
const SEARCHES = "grep egrep fgrep rg sed";
const NO_PATHS = "echo tr basename dirname which";

const PROGRAMS: Readonly<Record<string, IsHarmless>> = {
  [`${NAMES_ONLY} cat head tail nl cut tr`]: always,
  "grep egrep fgrep": without("-R -S --dereference-recursive"),
  "rg": without("--pre --hostname-bin -L --follow -z --search-zip"),
  "sort": without("-o --output --compress-program -T --temporary-directory --files0-from"),
  "uniq": (args) => parseOptions(args).operands.length < 2,
  "tree": without("-o -R -l"),
  "find": (args) => !args.some((arg) => /^-(?:delete|exec|ok|fprint|fls|files0|follow$|L$)/.test(arg)),
  "sed": ([flag, script = "", ...files]) =>
    flag === "-n" && /^\d+(?:,(?:\d+|\$))?p$/.test(unescapeGlob(script)) && !files.some((file) => file.startsWith("-")),
  "git": (args) => isHarmlessGit(args[0] === "--no-pager" ? args.slice(1) : args),
};

const GIT_CONTENT = "diff log show blame grep";
const GIT_NAMES = "status ls-files ls-tree rev-parse rev-list merge-base describe shortlog";
const GIT_LISTING = /^(?:-[arv]+|--(?:all|remotes|verbose|list|show-current))$/;

export function isHarmlessGit([subcommand = "", ...args]: readonly string[]): boolean {
  if (isOneOf(subcommand, "branch tag remote")) return args.every((arg) => GIT_LISTING.test(arg));
  if (subcommand === "stash") return args.join() === "list";
  return isOneOf(subcommand, `${GIT_CONTENT} ${GIT_NAMES}`) &&
    without("--output -O --open-files-in-pager --ext-diff --textconv --no-index --help")(args);
}

/** Whether a step is one of the usual commands that only read, and reads nothing outside the project. */
export function isReadOnly(step: Step, places: PolicyPaths): boolean {
  const { program, args, spellings, cwd } = step;
  // With a folder or a variable in front of it, the name may stand for any program.
  if (spellings.at(-1)?.split(" ")[0] !== program || !isWithin(places.root, cwd)) return false;
  if (!args.every(isKnown) || (args.some(mayNameFiles) && !isOneOf(program, NAMES_ONLY))) return false;
  // A clone can contain a folder that git treats as a repository, with settings that run programs.
  if (program === "git" && cwd !== places.cwd && cwd !== places.root) return false;
  return (lookUp(PROGRAMS, program)?.(args) ?? false) &&
    pathsOf(step, places).every((word) =>
      locate(word, cwd, true, places).every(({ path, globs }) =>
        isWithin(places.root, path) && !globs.some((glob) => glob.startsWith("."))
      )
    );
}

/** Whether a whole command line is sure to change no file. */
export function onlyReads(command: string, places: PolicyPaths): boolean {
  const { steps, redirections, problem, hidesCode } = parseCommandLine(command, places);
  return problem === undefined && !hidesCode && steps.every((step) => isReadOnly(step, places)) &&
    redirections.every(({ use, word }) => use === "read" || isStream(word));
}

function mayNameFiles(word: string): boolean {
  return hasWildcard(word) && !/^--(?:include|exclude|exclude-dir|glob)=/.test(word);
}

function pathsOf(step: Step, places: PolicyPaths): string[] {
  const { program, args } = step;
  if (isOneOf(program, NO_PATHS)) return [];
  const { options = [], words = [] } = Object.groupBy(args, (arg) => arg.startsWith("-") ? "options" : "words");
  const values = options.map((option) => option.replace(/^--[^=]*=?|^-\w*/, ""));
  // `rg --files` takes no pattern.
  const hasPattern = isOneOf(program, SEARCHES) && !args.includes("--files");
  const operands = hasPattern ? fileUsesOf(step, places).map(({ word }) => word) : words;
  return [...values, ...operands].filter((word) => word && !isStream(word));
}
