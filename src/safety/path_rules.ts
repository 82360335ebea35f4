import { fromPattern, isAbsolute, isWithin, resolve, rootOf } from "../platform/paths.ts";
import { ON_WINDOWS } from "../platform/system.ts";
import { expandBraces } from "./braces.ts";
import { hasWildcard, matchesNames, namesOf, unescapeGlob } from "./glob.ts";
import type { Places } from "./policy.ts";
import type { Rule } from "./rules.ts";

/** Whether a rule is about this access. `read` stands for every reading tool, `write` and `edit` for each other. */
export function coversPath(rule: Rule, tool: string, use: "read" | "write", path: string, places: Places): boolean {
  const governs = use === "read" ? rule.tool === "read" : rule.tool === "write" || rule.tool === "edit";
  if (!governs && rule.tool !== tool) return false;
  // Leaving the jail takes a rule that says where to.
  if (rule.pattern === undefined) return rule.effect === "deny" || isWithin(places.root, path);
  return (expandBraces(rule.pattern) ?? []).some((pattern) =>
    matchesPattern(fromPattern(pattern), rule.effect, path, places)
  );
}

/** In doubt a deny matches and an allow does not: a deny ignores letter case, follows links and takes in subfolders. */
function matchesPattern(pattern: string, effect: Rule["effect"], path: string, places: Places): boolean {
  const inHome = /^~(?:\/|$)/.test(pattern);
  const isRelative = !inHome && !isAbsolute(pattern);
  const root = inHome ? "~" : isRelative ? "" : rootOf(pattern);
  const names = namesOf(pattern.slice(root.length));
  const wildcardAt = names.findIndex(hasWildcard);
  const globs = wildcardAt < 0 ? [] : names.splice(wildcardAt);
  const start = resolve(inHome ? places.home : isRelative ? places.root : root, ...names.map(unescapeGlob));
  const isDeny = effect === "deny";
  if (isDeny || pattern.endsWith("/")) globs.push("**");

  const fold = (text: string): string => isDeny || ON_WINDOWS ? text.toLowerCase() : text;
  const matchesFrom = (folder: string, globs: readonly string[]): boolean =>
    isWithin(fold(folder), fold(path)) &&
    matchesNames(globs.map(fold), namesOf(fold(path).slice(fold(folder).length)));
  if (matchesFrom(start, globs)) return true;
  // A folder may really be called `[id]`.
  if (pattern.includes("[") && matchesFrom(start, globs.map((glob) => glob.replace(/(?<!\\)\[/g, "\\[")))) return true;
  // A link in a cloned repository must not carry an allow out of the project.
  const followsLinks = isRelative ? isDeny && names.length > 0 : true;
  return followsLinks && matchesFrom(places.realPath(start), globs);
}
