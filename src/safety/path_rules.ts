import { ON_WINDOWS } from "../platform/environment.ts";
import { fromPattern, isAbsolute, isWithin, resolve, rootOf } from "../platform/paths.ts";
import { expandBraces, hasWildcard, matchesNames, namesOf, unescapeGlob } from "./glob.ts";
import type { PolicyPaths } from "./policy.ts";
import { decidingRule, type Rule } from "./rules.ts";

/** Whether a rule applies to this access. `read` covers every reading tool, and `write` and `edit` cover each other. */
export function coversPath(
  rule: Rule,
  tool: string,
  use: "read" | "write",
  path: string,
  places: PolicyPaths,
): boolean {
  return pathMatcher(rule, tool, use, places)(path);
}

/** Compiles a rule's pattern once, for matching many paths. */
function pathMatcher(rule: Rule, tool: string, use: "read" | "write", places: PolicyPaths): (path: string) => boolean {
  if (!governs(rule, tool, use)) return () => false;
  // Only a rule with a pattern can allow access outside the jail.
  if (rule.pattern === undefined) return (path) => rule.effect === "deny" || isWithin(places.root, path);
  const matchers = (expandBraces(rule.pattern) ?? []).map((one) =>
    patternMatcher(fromPattern(one), rule.effect, places)
  );
  return (path) => matchers.some((matches) => matches(path));
}

/** A deny matches more broadly than an allow: it ignores letter case, follows symlinks and includes subfolders. */
function patternMatcher(pattern: string, effect: Rule["effect"], places: PolicyPaths): (path: string) => boolean {
  const { start, globs, names, isRelative } = splitPattern(pattern, places);
  const isDeny = effect === "deny";
  if (isDeny || pattern.endsWith("/")) globs.push("**");

  const fold = (text: string): string => isDeny || ON_WINDOWS ? text.toLowerCase() : text;
  const folded = globs.map(fold);
  // A folder may really be called `[id]`.
  const literalBrackets = pattern.includes("[") ? folded.map((glob) => glob.replace(/(?<!\\)\[/g, "\\[")) : undefined;
  // A symlink in a cloned repository must not extend an allow beyond the project.
  const followsLinks = isRelative ? isDeny && names.length > 0 : true;
  // Text that every match contains rules out most paths cheaply.
  const required = folded.filter((glob) => !/[[\\]/.test(glob)).flatMap((glob) => glob.split(/[*?]/)).filter(Boolean);
  const foldedStart = fold(start);
  let linkedStart: string | undefined;
  return (real) => {
    const path = fold(real);
    const matchesFrom = (folder: string, globs: readonly string[]): boolean =>
      isWithin(folder, path) && matchesNames(globs, namesOf(path.slice(folder.length)));
    if (!required.every((text) => path.includes(text))) return false;
    if (matchesFrom(foldedStart, folded) || (literalBrackets && matchesFrom(foldedStart, literalBrackets))) return true;
    return followsLinks && matchesFrom(linkedStart ??= fold(places.realPath(start)), folded);
  };
}

/** `start` is the path formed by the `names` before the first wildcard. */
function splitPattern(
  pattern: string,
  places: PolicyPaths,
): { start: string; names: string[]; globs: string[]; isRelative: boolean } {
  const inHome = /^~(?:\/|$)/.test(pattern);
  const isRelative = !inHome && !isAbsolute(pattern);
  const root = inHome ? "~" : isRelative ? "" : rootOf(pattern);
  const names = namesOf(pattern.slice(root.length));
  const wildcardAt = names.findIndex(hasWildcard);
  const globs = wildcardAt < 0 ? [] : names.splice(wildcardAt);
  const start = resolve(inHome ? places.home : isRelative ? places.root : root, ...names.map(unescapeGlob));
  return { start, names, globs, isRelative };
}

export interface Denials {
  /** The folders that contain the denied files. */
  starts: { path: string; rule: Rule }[];
  /** Returns the deny rule that decides on a real path, if any. */
  ruleFor(path: string): Rule | undefined;
}

/** Compiles the deny rules for checking many paths. */
export function denialsOf(
  rules: readonly Rule[],
  use: "read" | "write",
  places: PolicyPaths,
  tool: string = use,
): Denials {
  const matchers = new Map(rules.map((rule) => [rule, pathMatcher(rule, tool, use, places)]));
  const denies = rules.filter((rule) => rule.effect === "deny" && governs(rule, tool, use));
  return {
    get starts(): Denials["starts"] {
      return denies.flatMap((rule) =>
        (expandBraces(rule.pattern ?? "**") ?? [])
          .map((pattern) => ({ path: places.realPath(splitPattern(fromPattern(pattern), places).start), rule }))
      );
    },
    ruleFor(path): Rule | undefined {
      const matches = (rule: Rule): boolean => matchers.get(rule)?.(path) ?? false;
      const rule = denies.some(matches) ? decidingRule(rules, matches) : undefined;
      return rule?.effect === "deny" ? rule : undefined;
    },
  };
}

function governs(rule: Rule, tool: string, use: "read" | "write"): boolean {
  return rule.tool === tool || (use === "read" ? rule.tool === "read" : rule.tool === "write" || rule.tool === "edit");
}
