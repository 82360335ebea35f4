// Applies deny rules to the files that a command reaches without naming them.
import { basename, dirname, isWithin, relative } from "../../platform/paths.ts";
import { escapeGlob, expandBraces, matchesName, matchesNames, namesOf, unescapeGlob } from "../glob.ts";
import { type Denials, denialsOf } from "../path_rules.ts";
import type { Policy, PolicyPaths, Verdict } from "../policy.ts";
import type { Rule } from "../rules.ts";
import { entriesOf, exists, expand } from "../target.ts";
import { quote } from "../verdicts.ts";
import { type CommandLine, type Step, UNKNOWN } from "./command_line.ts";
import { fileUsesOf } from "./file_uses.ts";
import { searchesBehind } from "./find.ts";
import { filesShownBy, type GitCall, gitCallOf, showsContent } from "./git.ts";
import { isOneOf, parseOptions } from "./options.ts";
import { INTERPRETER } from "./parser.ts";
import { locate } from "./resolve_path.ts";
import { directionOf, directionsOf, type Touch } from "./touched_paths.ts";
import { GENERATED, walk } from "./walk.ts";

const MAX_LITERALS = 200;
const ADVICE = {
  read: "Use the grep tool, which leaves such files out, or name only the files and folders that you need.",
  write: "Specify only the files and folders that you need.",
};

/** Whether a command includes the file at this path, which is relative to the folder that it was given. */
type Filter = (path: string) => boolean;

export async function deniedIndirectly(
  command: string,
  line: CommandLine,
  touches: readonly Touch[],
  policy: Policy,
): Promise<Verdict | undefined> {
  const { rules, places } = policy;
  const denials = { read: denialsOf(rules, "read", places), write: denialsOf(rules, "write", places) };
  const refusal = (rule: Rule, use: "read" | "write", step?: Step): Verdict => ({
    outcome: "deny",
    rule: rule.text,
    reason: `${quote(step?.spellings[0] ?? command)} could reach files that the rule ${quote(rule.text)} forbids. ` +
      ADVICE[use],
  });

  for (const touch of touches) {
    for (const use of directionsOf(touch)) {
      const rule = denials[use].starts.length > 0 ? deniedInTouch(touch, line, denials[use], places) : undefined;
      if (rule) return refusal(rule, use, touch.step);
    }
  }
  if (denials.read.starts.length === 0) return undefined;
  for (const step of line.steps) {
    const call = gitCallOf(step);
    const rule = call
      ? await deniedInGit(call, line, denials.read, policy)
      : INTERPRETER.test(step.program)
      ? deniedInCode(command, step, denials.read, places)
      : readsListing(step, line, places)
      ? deniedBelow(places.realPath(step.cwd), denials.read, places)
      : undefined;
    if (rule) return refusal(rule, "read", step);
  }
  return undefined;
}

function deniedInTouch(touch: Touch, line: CommandLine, denials: Denials, places: PolicyPaths): Rule | undefined {
  const { target, step } = touch;
  const recursive = touch.recursive || touch.descends;
  const reads = directionOf(touch) === "read";
  const filter = step ? filterOf(step) : () => true;
  // A rule such as `**/*.lock` is about single files, and does not protect each folder that contains one.
  const below = (folder: string, takes: Filter): Rule | undefined =>
    reads || denials.starts.some(({ path }) => isWithin(folder, path))
      ? deniedBelow(folder, denials, places, takes)
      : undefined;
  const searches = searchesBehind(touch.word, line, places);
  if (searches.length > 0) {
    return searches.map(({ folder, selects }) =>
      deniedBelow(folder, denials, places, (path) => filter(path) && selects(path, false))
    ).find(Boolean);
  }
  if (target.globs.length === 0 && !recursive) return undefined;
  for (const path of expand(target, places)) {
    const real = reads ? places.realPath(path) : path;
    const isOpened = recursive || entriesOf(real, places).length === 0;
    const rule = (isOpened ? denials.ruleFor(real) : undefined) ?? (recursive ? below(real, filter) : undefined);
    if (rule) return rule;
  }
  return undefined;
}

/** Returns a rule that denies a file below the folder. A tree that is too large to search is assumed to have one. */
function deniedBelow(
  folder: string,
  denials: Denials,
  places: PolicyPaths,
  takes: Filter = () => true,
): Rule | undefined {
  const check = (path: string): Rule | undefined => {
    const rule = denials.ruleFor(path);
    return rule && takes(relative(folder, path)) && entriesOf(path, places).length === 0 ? rule : undefined;
  };
  const searched = new Set<string>();
  for (const { path: start, rule } of denials.starts) {
    const top = isWithin(folder, start) ? start : isWithin(start, folder) ? folder : undefined;
    if (top === undefined || searched.has(top)) continue;
    searched.add(top);
    const own = top !== folder && exists(top, places) && check(top);
    if (own) return own;
    for (const path of walk(top, places, (name) => name !== ".git" && !GENERATED.test(name))) {
      const found = path === undefined ? rule : check(path);
      if (found) return found;
    }
  }
  return undefined;
}

/** Builds a filter from the include and exclude options of a search tool or archiver. */
function filterOf({ program, args }: Step): Filter {
  const isRipgrep = program === "rg";
  const options = parseOptions(args, `--include --exclude --exclude-dir -e ${isRipgrep ? "-g --glob" : ""}`);
  const globs = (names: string): string[] =>
    options.values(names).map(unescapeGlob).flatMap((glob) => isRipgrep && expandBraces(glob) || [glob]);
  const given = isRipgrep ? globs("-g --glob") : [];
  const included = [...program.endsWith("grep") ? globs("--include") : [], ...given.filter((glob) => glob[0] !== "!")];
  const excluded = [...globs("--exclude-dir"), ...given.flatMap((glob) => glob[0] === "!" ? [glob.slice(1)] : [])];
  const skipsHidden = isOneOf(program, "rg ag") && !options.has("--hidden -. -u") && included.length === 0;
  // grep applies `--exclude` only to files, and `--exclude-dir` only to folders.
  const forFiles = args.flatMap((arg, i) =>
    /^--exclude(?:=(.*)|$)/s.exec(arg)?.slice(1).map((v) => v ?? args[i + 1]) ?? []
  )
    .map((glob = "") => unescapeGlob(glob));
  const matches = (glob: string, names: string[]): boolean => matchesNames(["**", ...namesOf(glob), "**"], names);
  return (path) => {
    const names = namesOf(path);
    if (skipsHidden && names.some((name) => name.startsWith("."))) return false;
    const isExcluded = program.endsWith("grep")
      ? forFiles.some((glob) => matchesName(glob, basename(path))) ||
        excluded.some((glob) => !forFiles.includes(glob) && matches(glob, namesOf(dirname(path))))
      : excluded.some((glob) => matches(glob.replace(/^\.\//, ""), names));
    return !isExcluded && (included.length === 0 || included.some((glob) => matches(glob, names)));
  };
}

async function deniedInGit(
  call: GitCall,
  line: CommandLine,
  denials: Denials,
  policy: Policy,
): Promise<Rule | undefined> {
  const { places } = policy;
  if (!showsContent(call)) return undefined;
  const files = await filesShownBy(call, line, policy);
  if (!files) return deniedBelow(places.realPath(call.folder), denials, places);
  return files.values().map(denials.ruleFor).find(Boolean);
}

/** Checks the quoted paths in code that is passed to an interpreter. */
function deniedInCode(command: string, { cwd }: Step, denials: Denials, places: PolicyPaths): Rule | undefined {
  const literals = command.matchAll(/(?<=["'])[\w.~/-]*[./][\w./-]*(?=\\?["'])/g).take(MAX_LITERALS);
  return literals.flatMap(([text]) => locate(escapeGlob(text), cwd, true, places))
    .map(({ path }) => exists(path, places) ? denials.ruleFor(path) : undefined).find(Boolean);
}

/** Whether the step reads the files that another step lists, as in `git ls-files | xargs cat`. */
function readsListing(step: Step, line: CommandLine, places: PolicyPaths): boolean {
  const lists = (step: Step): boolean =>
    isOneOf(step.program, "ls fd fdfind") || /^ls-(?:files|tree)$/.test(gitCallOf(step)?.subcommand ?? "");
  return step.cwd !== UNKNOWN && line.steps.some(lists) &&
    fileUsesOf(step, places).some(({ use, word }) => use === "read" && word === UNKNOWN);
}
