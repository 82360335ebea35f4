import { parserFor } from "../../code/parser.ts";
import { listed } from "../../util/text.ts";
import type { ProjectFiles } from "../files/project_files.ts";
import { ClassHierarchy } from "./hierarchy.ts";
import { isValidName, wordPattern } from "./identifiers.ts";
import { findReferences, isImported, type Usage, usageOf } from "./references.ts";
import { findCollision, usesOf } from "./rename_collisions.ts";
import { fileNameWarning, hiddenWarning, leftoverLines } from "./rename_leftovers.ts";
import { familyOf, parseMatches } from "./source_files.ts";
import {
  type CodeSymbol,
  type DeclarationSite,
  describeCandidates,
  fits,
  matchingSymbols,
  parseQuery,
  type Query,
  type Site,
} from "./symbol.ts";

const MAX_FILES = 1000;

export interface RenameRequest {
  /** It may be qualified, as in `User.mail`. */
  old: string;
  name: string;
  /** The file that defines the symbol, if the request names one. */
  path?: string;
  signal: AbortSignal;
}

export type RenamePlan =
  /** Each text is a whole file, based on `files.text`. `otherHits` are any warnings, then `path:line: text` for what was left. */
  | { changes: { path: string; text: string }[]; otherHits: string[] }
  | { refusal: string };

/** Plans renaming one symbol in the whole project, on the syntax tree. It writes nothing. */
export async function planRename(files: ProjectFiles, request: RenameRequest): Promise<RenamePlan> {
  const { signal } = request;
  const query = parseQuery(request.old);
  const [old, name] = [query.name, parseQuery(request.name).name];
  if (!old || !name) return { refusal: "A rename needs the old name and the new one." };
  if (old === name) return { refusal: `The new name is the same as the old one, ${old}. Choose another name.` };

  // A file that is too large to search comes with no text, and matters only if it is source code.
  const { matches, isComplete } = await files.containing(
    wordPattern(old),
    signal,
    MAX_FILES,
    (path, text) => text || familyOf(path) ? 0 : undefined,
  );
  if (!isComplete) {
    return { refusal: `${old} is in more than ${MAX_FILES} files, which is the limit for a rename. Tell the user.` };
  }
  const { sources, unread } = await parseMatches(files, matches, old, signal);
  const usage = usageOf(old, sources, await ClassHierarchy.around(files, sources, signal));
  const { symbols, hierarchy } = usage;
  const target = chooseTarget(usage, query, request.path && files.normalize(request.path));
  const tooLarge = unread.filter(({ path }) =>
    typeof target === "string" || (familyOf(path) === target.family && target.level !== "local")
  );
  if (tooLarge.length && !(typeof target === "string" && symbols.length)) {
    const paths = listed(tooLarge.map(({ path }) => path), 3);
    return {
      refusal: `${old} is also in ${paths}, which is too large to parse, so nothing was renamed. Tell the user.`,
    };
  }
  if (typeof target === "string") return { refusal: target };
  if (!isValidName(name, target.family, target.level === "member" || target.level === "key")) {
    return { refusal: `${name} is not a valid name in ${target.family.name}. Choose another name.` };
  }

  const judged = findReferences(files, usage, target);
  const renamed = judged.filter(({ verdict }) => verdict === "yes");
  const byFile = Map.groupBy(renamed, ({ file }) => file);
  const taken = await usesOf(name, target, [...byFile.keys()], hierarchy, files, signal);
  const collision = findCollision(target, renamed, taken, hierarchy);
  if (collision) {
    return {
      refusal: `${name} is already in use at ${collision.file.path}:${collision.occurrence.line}. Choose another name.`,
    };
  }
  const changes = [];
  for (const [file, sites] of byFile) {
    const text = rewritten(file.text, sites, old, name);
    if (await errorCount(file.path, text) > await errorCount(file.path, file.text)) {
      return { refusal: `${file.path} would no longer parse with the name ${name}. Choose another name.` };
    }
    changes.push({ path: file.path, text });
  }
  const warnings = [...await hiddenWarning(files, target, signal), ...fileNameWarning(target, old, name)];
  return { changes, otherHits: [...warnings, ...leftoverLines(files, matches, judged, old)] };
}

/** If only one half of `{ old }` is renamed, the shorthand is expanded. */
function rewritten(text: string, sites: readonly Site[], old: string, name: string): string {
  let [result, done] = ["", 0];
  for (const [start, [first, second]] of Map.groupBy(sites.map(({ occurrence }) => occurrence), ({ start }) => start)) {
    const isHalf = first?.isShorthand && !second;
    result += text.slice(done, start) + (!isHalf ? name : first.role === "key" ? `${name}: ${old}` : `${old}: ${name}`);
    done = start + old.length;
  }
  return result + text.slice(done);
}

async function errorCount(path: string, text: string): Promise<number> {
  const parser = await parserFor(path, text);
  return parser?.withTree(text, (root) => root.hasError ? 1 + root.descendantsOfType("ERROR").length : 0) ?? Infinity;
}

/** Returns the symbol to rename, or a message that says why there is none. */
function chooseTarget({ symbols, sources }: Usage, query: Query, path: string | undefined): CodeSymbol | string {
  const { name, qualifiers } = query;
  const meant = matchingSymbols(symbols, query, path);
  const isDefined = meant.some(({ level, sites }) =>
    level === "top" || level === "member" || sites.some(({ file }) => file.path === path)
  );
  const users = sources.filter((file) =>
    !isImported(file, name) &&
    file.occurrences.some(({ role, boundAt, declares }) => role === "name" && boundAt === undefined && !declares)
  );
  if (users.length && !isDefined && !qualifiers.length) {
    const home = users.find((file) => file.path === path);
    const [family, ...others] = new Set((home ? [home] : users).map((file) => file.family));
    if (family && !others.length) return { family, level: "top", sites: [] };
    return `${name} is used in several languages and defined in none. Specify the file to rename it in.`;
  }
  if (meant.length > 1) {
    return `${name} could be ${describeCandidates(meant)}. Use one of these full names.`;
  }
  const others = matchingSymbols(symbols, { name, qualifiers: [] });
  const [target] = meant;
  if (target?.level === "member" && target.sites.every(isOverride)) {
    return `${name} implements a method that this project does not declare, so it must keep its name.`;
  }
  if (target && target.level !== "key") return target;
  if (target && others.some(({ level }) => level === "member")) {
    return `${name} may belong to ${describeCandidates(others)}. Use one of these full names.`;
  }
  if (target) return { ...target, sites: target.sites.filter((site) => fits(site, query)) };
  if (others.length) {
    return `There is no ${[...qualifiers, name].join(".")}. The project has ${describeCandidates(others)}.`;
  }
  return sources.some(({ occurrences }) => occurrences.length)
    ? `${name} is not defined in this project, so it cannot be renamed here.`
    : `No identifier in the project's code is called ${name}. Check the spelling, or edit the text itself.`;
}

function isOverride({ file, occurrence, declaration: { definition } }: DeclarationSite): boolean {
  const head = definition ? file.text.slice(definition.start, definition.body?.start ?? definition.end) : "";
  return /@Override\b|\boverride\b(?! *[(:=,])/.test(head) ||
    /^impl\b.* for /.test(occurrence.around.at(-1)?.signature ?? "");
}
