// A path rule also holds for the files that a command reaches without naming them.
import { basename, dirname, isWithin, relative } from "../../platform/paths.ts";
import { expandBraces } from "../braces.ts";
import { escapeGlob, matchesName, matchesNames, namesOf, unescapeGlob } from "../glob.ts";
import { type Denials, denialsOf } from "../path_rules.ts";
import type { Policy, PolicyPaths, Verdict } from "../policy.ts";
import type { Rule } from "../rules.ts";
import { entriesOf, exists, expand } from "../target.ts";
import { quote } from "../verdicts.ts";
import { GENERATED, walk } from "../walk.ts";
import { fileUsesOf } from "./file_uses.ts";
import { searchesBehind } from "./find_filter.ts";
import { type GitCall, gitCallOf } from "./git_losses.ts";
import { filesShownBy, showsContent } from "./git_shown.ts";
import { type Line, type Step, UNKNOWN } from "./line.ts";
import { locate } from "./locate.ts";
import { isOneOf, parseOptions } from "./options.ts";
import { INTERPRETER } from "./reader.ts";
import { directionOf, type Touch } from "./touches.ts";

const MAX_LITERALS = 200;
const ADVICE = {
  read: "Use the grep tool, which leaves such files out, or name only the files and folders that you need.",
  write: "Name only the files and folders that you mean.",
};

/** Whether a command takes in the file at this path, relative to the folder that it was given. */
type Filter = (path: string) => boolean;

export async function deniedUnnamed(
  command: string,
  line: Line,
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
    // A file that is moved can be read under its new name.
    for (const use of touch.use === "move" ? ["read", "write"] as const : [directionOf(touch)]) {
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

function deniedInTouch(touch: Touch, line: Line, denials: Denials, places: PolicyPaths): Rule | undefined {
  const { target, step } = touch;
  const recursive = touch.recursive || touch.descends;
  const reads = directionOf(touch) === "read";
  const filter = step ? filterOf(step) : () => true;
  // A rule such as `**/*.lock` is about single files, and does not pin each folder that holds one.
  const below = (folder: string, takes: Filter): Rule | undefined =>
    reads || denials.starts.some(({ path }) => isWithin(folder, path))
      ? deniedBelow(folder, denials, places, takes)
      : undefined;
  const searches = searchesBehind(touch, line, places);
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

/** The rule, if any, that denies a file below a folder. In a tree that is too large to search, one is assumed. */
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

/** By the options with which a search or an archiver leaves files out. */
function filterOf({ program, args }: Step): Filter {
  const isRipgrep = program === "rg";
  const options = parseOptions(args, `--include --exclude --exclude-dir -e ${isRipgrep ? "-g --glob" : ""}`);
  const globs = (names: string): string[] =>
    options.values(names).map(unescapeGlob).flatMap((glob) => isRipgrep && expandBraces(glob) || [glob]);
  const given = isRipgrep ? globs("-g --glob") : [];
  const included = [...program.endsWith("grep") ? globs("--include") : [], ...given.filter((glob) => glob[0] !== "!")];
  const excluded = [...globs("--exclude-dir"), ...given.flatMap((glob) => glob[0] === "!" ? [glob.slice(1)] : [])];
  const skipsHidden = isOneOf(program, "rg ag") && !options.has("--hidden -. -u") && included.length === 0;
  // grep holds `--exclude` against files alone, and `--exclude-dir` against folders alone.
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

async function deniedInGit(call: GitCall, line: Line, denials: Denials, policy: Policy): Promise<Rule | undefined> {
  const { places } = policy;
  if (!showsContent(call)) return undefined;
  const files = await filesShownBy(call, line, policy);
  if (!files) return deniedBelow(places.realPath(call.folder), denials, places);
  return files.values().map(denials.ruleFor).find(Boolean);
}

/** A path in quotes, in code that the line hands to an interpreter. */
function deniedInCode(command: string, { cwd }: Step, denials: Denials, places: PolicyPaths): Rule | undefined {
  const literals = command.matchAll(/(?<=["'])[\w.~/-]*[./][\w./-]*(?=\\?["'])/g).take(MAX_LITERALS);
  return literals.flatMap(([text]) => locate(escapeGlob(text), cwd, true, places))
    .map(({ path }) => exists(path, places) ? denials.ruleFor(path) : undefined).find(Boolean);
}

/** As in `git ls-files | xargs cat`. */
function readsListing(step: Step, line: Line, places: PolicyPaths): boolean {
  const lists = (step: Step): boolean =>
    isOneOf(step.program, "ls fd fdfind") || /^ls-(?:files|tree)$/.test(gitCallOf(step)?.subcommand ?? "");
  return step.cwd !== UNKNOWN && line.steps.some(lists) &&
    fileUsesOf(step, places).some(({ use, word }) => use === "read" && word === UNKNOWN);
}
