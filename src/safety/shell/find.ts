import { basename, isWithin } from "../../platform/paths.ts";
import { matchesName, namesOf, unescapeGlob } from "../glob.ts";
import type { PolicyPaths } from "../policy.ts";
import { expand } from "../target.ts";
import { ANYTHING_BELOW, type CommandLine, UNKNOWN } from "./command_line.ts";
import { locate } from "./resolve_path.ts";
import { fillIn } from "./wrappers.ts";

export interface Find {
  starts: string[];
  /** The tests and actions. */
  expression: string[];
  /** Words that stand for the paths found. */
  found: string[];
  deletes: boolean;
  /** The `-exec` commands, with `found` substituted for `{}`. */
  commands: string[][];
  /** The files that `-fprint` and its like write. */
  outputs: string[];
}

const NARROWING_TEST = /^-(?:i?(?:path|wholename|regex|lname)|[acm](?:time|min)|newer\w*|size|empty|perm|user|xtype)$/;

export function readFind(args: readonly string[], cwd: string, places: PolicyPaths): Find {
  const rest = args.slice(Math.max(0, args.findIndex((arg) => !/^-(?:[HLPEXdsx]|O\d)$/.test(arg))));
  const firstTest = rest.findIndex((arg) => /^[-(!]/.test(arg));
  const starts = rest.splice(0, firstTest < 0 ? rest.length : firstTest);
  if (starts.length === 0) starts.push(".");
  const commands: string[][] = [];
  const outputs: string[] = [];
  const names: string[] = [];
  let deletes = false;

  for (let i = 0; i < rest.length; i++) {
    const arg = rest[i] ?? "";
    const value = rest[i + 1] ?? "";
    const excludes = /^(?:!|-not)$/.test(rest[i - 1] ?? "");
    if (/^-(?:exec|ok)(?:dir)?$/.test(arg)) {
      const start = ++i;
      while (i < rest.length && rest[i] !== ";" && !(rest[i] === "+" && rest[i - 1] === "{}")) i++;
      commands.push(rest.slice(start, i));
    } else if (arg === "-delete") deletes = true;
    else if (/^-f(?:print[0f]?|ls)$/.test(arg)) outputs.push(value);
    // The tests before `-prune -o` say what is left out, and those after `-delete` come too late.
    else if (arg === "-prune" && /^-or?$/.test(value)) names.length = 0;
    else if (excludes || (deletes && names.length === 0)) continue;
    else if (/^-i?name$/.test(arg)) names.push(unescapeGlob(value));
    else if (NARROWING_TEST.test(arg) || (arg === "-type" && value === "l")) names.push(UNKNOWN);
  }

  // In the project a test narrows the search down to ordinary work. Elsewhere it may still match anything.
  const found = starts.flatMap((start) => {
    const inProject = locate(start, cwd, true, places).every(({ path }) => isWithin(places.root, path));
    return (inProject && names.length > 0 ? names : [ANYTHING_BELOW]).map((name) => `${start}/${name}`);
  });
  const filled = commands.map((words) => fillIn(words, "{}", found));
  return { starts, expression: rest, found, deletes, outputs, commands: filled };
}

export interface FindSearch {
  folder: string;
  /** Whether the entry at this path, relative to the folder, may be acted on. */
  selects(path: string, isFolder: boolean): boolean;
}

/** A test on size or age may go either way, so the logic is three-valued: `and` is the minimum and `or` the maximum. */
const MAYBE = 0.5;
const ACTION = /^-(?:delete|print[0f]?|ls|(?:exec|ok)(?:dir)?)$/;
const WITHOUT_VALUE = /^-(?:depth|xdev|mount|follow|noleaf|true|daystart|readable|writable)$/;
const MAX_TOKENS = 200;

/** Returns the `find` searches whose results a word stands for, through `-delete`, `-exec`, a pipe or a loop. */
export function searchesBehind(target: string, line: CommandLine, places: PolicyPaths): FindSearch[] {
  const plain = (word: string): string => unescapeGlob(word).replace(ANYTHING_BELOW, "");
  return line.steps.filter(({ program }) => program === "find").flatMap(({ args, cwd }) => {
    const { found, starts, expression } = readFind(args, cwd, places);
    if (!found.some((word) => plain(word) === plain(target))) return [];
    const tokens = expression.slice(0, MAX_TOKENS).map(unescapeGlob);
    return starts.flatMap((start) =>
      locate(start, cwd, false, places).flatMap((target) => expand(target, places)).map((folder): FindSearch => ({
        folder,
        selects: (path, isFolder) => selects(tokens, unescapeGlob(start).replace(/\/$/, ""), namesOf(path), isFolder),
      }))
    );
  });
}

function selects(tokens: readonly string[], start: string, names: string[], isFolder: boolean): boolean {
  const limit = (option: string): number => tokens.includes(option) ? Number(tokens[tokens.indexOf(option) + 1]) : NaN;
  if (names.length > limit("-maxdepth") || names.length < limit("-mindepth")) return false;
  const at = (depth: number): string => [start, ...names.slice(0, depth)].join("/");
  const prunes = !tokens.includes("-delete") && tokens.includes("-prune");
  if (prunes && names.some((_, depth) => evaluate(tokens, at(depth), true).pruned)) return false;
  return evaluate(tokens, at(names.length), isFolder).acted;
}

function evaluate(tokens: readonly string[], path: string, isFolder: boolean): { acted: boolean; pruned: boolean } {
  const result = { acted: false, pruned: false };
  let i = 0;
  // `reached` is whether find gets as far as this part of the expression.
  const either = (reached: number): number => {
    let value = both(reached);
    while (/^-or?$/.test(tokens[i] ?? "")) {
      i++;
      value = Math.max(value, both(Math.min(reached, 1 - value)));
    }
    return value;
  };
  const both = (reached: number): number => {
    let value = 1;
    while (!/^(?:-or?|\))$/.test(tokens[i] ?? ")")) value = Math.min(value, single(Math.min(reached, value)));
    return value;
  };
  const single = (reached: number): number => {
    const token = tokens[i++] ?? "";
    if (token === "!" || token === "-not") return 1 - single(reached);
    if (token === "(") {
      const value = either(reached);
      i++;
      return value;
    }
    if (token === "-prune") result.pruned ||= reached === 1;
    else if (ACTION.test(token)) {
      result.acted ||= reached > 0;
      if (token === "-printf") i++;
      if (/^-(?:exec|ok)/.test(token)) { while (!/^[;+]$/.test(tokens[i++] ?? ";")); }
    } else if (token === "-empty" || token === "-executable") return 0;
    else if (!WITHOUT_VALUE.test(token) && !/^-a(?:nd)?$/.test(token)) {
      return test(token, tokens[i++] ?? "", path, isFolder);
    }
    return 1;
  };
  const value = either(1);
  return { ...result, acted: tokens.some((token) => ACTION.test(token)) ? result.acted : value > 0 };
}

function test(name: string, value: string, path: string, isFolder: boolean): number {
  const fold = (text: string): string => name.startsWith("-i") ? text.toLowerCase() : text;
  if (/^-i?name$/.test(name)) return Number(matchesName(fold(value), fold(basename(path))));
  if (/^-i?(?:path|wholename)$/.test(name)) return Number(matchesName(fold(value), fold(path)));
  if (/^-x?type$/.test(name)) return Number(value.includes(isFolder ? "d" : "f"));
  // Running a model's regular expression could hang, so only a literal suffix is compared.
  const ending = /^-i?regex$/.test(name) ? /\\\.(\w+)\$?$/.exec(value)?.[1] : undefined;
  if (ending && !value.includes("|") && !fold(path).endsWith(fold(`.${ending}`))) return 0;
  return /^-(?:m(?:ax|in)depth|regextype)$/.test(name) ? 1 : MAYBE;
}
