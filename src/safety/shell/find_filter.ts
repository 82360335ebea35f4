// Which entries a `find` acts on, as far as their paths tell.
import { basename } from "../../platform/paths.ts";
import { matchesName, namesOf, unescapeGlob } from "../glob.ts";
import type { PolicyPaths } from "../policy.ts";
import { expand } from "../target.ts";
import { readFind } from "./find.ts";
import { ANYTHING_BELOW, type Line } from "./line.ts";
import { locate } from "./locate.ts";
import type { Touch } from "./touches.ts";

export interface Search {
  folder: string;
  /** Whether the entry at this path, relative to the folder, may be acted on. */
  selects(path: string, isFolder: boolean): boolean;
}

/** A test on size or age may go either way, so truth has three values: `and` is their minimum, `or` their maximum. */
const MAYBE = 0.5;
const ACTION = /^-(?:delete|print[0f]?|ls|(?:exec|ok)(?:dir)?)$/;
const WITHOUT_VALUE = /^-(?:depth|xdev|mount|follow|noleaf|true|daystart|readable|writable)$/;
const MAX_TOKENS = 200;

/** The searches whose results a touch stands for, through `-delete`, `-exec`, a pipe or a loop. */
export function searchesBehind(touch: Touch, line: Line, places: PolicyPaths): Search[] {
  const plain = (word: string): string => unescapeGlob(word).replace(ANYTHING_BELOW, "");
  return line.steps.filter(({ program }) => program === "find").flatMap(({ args, cwd }) => {
    const { found, starts, expression } = readFind(args, cwd, places);
    if (!found.some((word) => plain(word) === plain(touch.word))) return [];
    const tokens = expression.slice(0, MAX_TOKENS).map(unescapeGlob);
    return starts.flatMap((start) =>
      locate(start, cwd, false, places).flatMap((target) => expand(target, places)).map((folder): Search => ({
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
  // Running a model's regular expression could hang, so only a plain ending is held against the path.
  const ending = /^-i?regex$/.test(name) ? /\\\.(\w+)\$?$/.exec(value)?.[1] : undefined;
  if (ending && !value.includes("|") && !fold(path).endsWith(fold(`.${ending}`))) return 0;
  return /^-(?:m(?:ax|in)depth|regextype)$/.test(name) ? 1 : MAYBE;
}
