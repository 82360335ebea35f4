import { parserFor } from "../../code/parser.ts";
import { basename } from "../../platform/paths.ts";
import { listed, oneLine, plural } from "../../protocol/text.ts";
import type { Holder, ProjectFiles } from "../files/project_files.ts";
import { findCollision, sharesUnit } from "./collisions.ts";
import { Hierarchy } from "./hierarchy.ts";
import { isValidName, wordPattern } from "./names.ts";
import { isImported, type Judged, judgeOccurrences, usageOf } from "./references.ts";
import { familyOf, parseHolders, type SourceFile } from "./survey.ts";
import {
  type CodeSymbol,
  type DeclarationSite,
  describeNamesakes,
  fits,
  parseQuery,
  type Query,
  type Site,
  symbolsMeant,
} from "./symbol.ts";

const MOST_FILES = 1000;
const MOST_OTHER_HITS = 20;

export interface RenameRequest {
  /** It may be qualified, as in `User.mail`. */
  old: string;
  name: string;
  /** A file that the request names as the definition's home. */
  path?: string;
  signal: AbortSignal;
}

export type RenamePlan =
  /** Each text is a whole file, based on `files.text`. `otherHits` are what was left, as `path:line: text`. */
  | { changes: { path: string; text: string }[]; otherHits: string[] }
  | { refusal: string };

/** Plans renaming one symbol in the whole project, on the syntax tree. It writes nothing. */
export async function planRename(files: ProjectFiles, request: RenameRequest): Promise<RenamePlan> {
  const { signal } = request;
  const query = parseQuery(request.old);
  const [old, name] = [query.name, parseQuery(request.name).name];
  if (!old || !name) return { refusal: "A rename needs the old name and the new one." };
  if (old === name) return { refusal: `The new name is the same as the old one, ${old}. Give another.` };

  // A file that is too large to search comes with no text, and matters only if it is source code.
  const { holders, isComplete } = await files.containing(
    wordPattern(old),
    signal,
    MOST_FILES,
    (path, text) => text || familyOf(path) ? 0 : undefined,
  );
  if (!isComplete) {
    return {
      refusal: `${old} is in more than ${MOST_FILES} files, which is the limit for a rename. Tell the user so.`,
    };
  }
  const { sources, unread } = await parseHolders(files, holders, old, signal);
  const usage = usageOf(old, sources, await Hierarchy.around(files, sources, signal));
  const { symbols, hierarchy } = usage;
  const target = chooseTarget(symbols, sources, query, request.path && files.spell(request.path));
  const tooLarge = unread.filter(({ path }) =>
    typeof target === "string" || (familyOf(path) === target.family && target.level !== "local")
  );
  if (tooLarge.length && !(typeof target === "string" && symbols.length)) {
    const paths = listed(tooLarge.map(({ path }) => path), 3);
    return {
      refusal: `${old} is also in ${paths}, which is too large to parse, so nothing was renamed. Tell the user so.`,
    };
  }
  if (typeof target === "string") return { refusal: target };
  if (target.level === "member" && target.sites.every(isOverride)) {
    return { refusal: `${old} implements a method that this project does not declare, so it must keep its name.` };
  }
  if (!isValidName(name, target.family, target.level === "member" || target.level === "key")) {
    return { refusal: `${name} is not a valid name in ${target.family.name}. Give another.` };
  }

  const judged = judgeOccurrences(files, usage, target);
  const renamed = judged.filter(({ verdict }) => verdict === "yes");
  const byFile = Map.groupBy(renamed, ({ file }) => file);
  const taken = await usesOf(name, target, [...byFile.keys()], hierarchy, files, signal);
  const collision = findCollision(target, renamed, taken, hierarchy);
  if (collision) {
    return {
      refusal: `${name} is already in use at ${collision.file.path}:${collision.occurrence.line}. Give another name.`,
    };
  }
  const changes = [];
  for (const [file, sites] of byFile) {
    const text = rewritten(file.text, sites, old, name);
    if (await errorCount(file.path, text) > await errorCount(file.path, file.text)) {
      return { refusal: `${file.path} would no longer parse with the name ${name}. Give another.` };
    }
    changes.push({ path: file.path, text });
  }
  const unsure = new Set(
    judged.filter(({ verdict }) => verdict === "unsure").map(({ file, occurrence }) =>
      `${file.path}:${occurrence.line}`
    ),
  );
  const warnings = [
    ...unsure.size ? [`Check the first ${plural(unsure.size, "line")} below, which may mean the same ${old}.`] : [],
    ...await hiddenWarning(files, target, signal),
    ...fileNameWarning(target, old, name),
  ];
  return { changes, otherHits: [...warnings, ...otherHits(files, holders, judged, old)] };
}

/** A string says why there is none. */
function chooseTarget(
  symbols: CodeSymbol[],
  sources: SourceFile[],
  query: Query,
  path: string | undefined,
): CodeSymbol | string {
  const { name, qualifiers } = query;
  const meant = symbolsMeant(symbols, query, path);
  const users = sources.filter((file) =>
    !isImported(file, name) &&
    file.occurrences.some(({ role, boundAt, declares }) => role === "name" && boundAt === undefined && !declares)
  );
  const isDefined = meant.some(({ level, sites }) =>
    level === "top" || level === "member" || sites.some(({ file }) => file.path === path)
  );
  if (users.length && !isDefined && !qualifiers.length) {
    const [family, ...others] = new Set(
      (users.some((file) => file.path === path) ? users.filter((file) => file.path === path) : users).map((file) =>
        file.family
      ),
    );
    if (family && !others.length) return { family, level: "top", sites: [] };
    return `${name} is used in several languages and defined in none. Name the file where it should be renamed.`;
  }
  if (meant.length > 1) return `${name} could be ${describeNamesakes(meant)}. Rename it under one of these full names.`;
  const others = symbolsMeant(symbols, { name, qualifiers: [] });
  const [target] = meant;
  if (target && target.level !== "key") return target;
  if (target && others.some(({ level }) => level === "member")) {
    return `${name} may belong to ${describeNamesakes(others)}. Rename it under one of these full names.`;
  }
  if (target) return { ...target, sites: target.sites.filter((site) => fits(site, query)) };
  if (others.length) {
    return `There is no ${[...qualifiers, name].join(".")}. The project has ${describeNamesakes(others)}.`;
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

/** The uses of the new name in the files that change, and in those that share their names with the definition. */
async function usesOf(
  name: string,
  target: CodeSymbol,
  changed: SourceFile[],
  hierarchy: Hierarchy,
  files: ProjectFiles,
  signal: AbortSignal,
): Promise<SourceFile[]> {
  const { family, sites } = target;
  const types = sites.flatMap(({ declaration: { owner } }) => owner ? [owner, ...hierarchy.ancestorsOf(owner)] : []);
  const { holders } = await files.containing(wordPattern(name), signal, MOST_FILES, (path, text, real) => {
    if (familyOf(path, text) !== family || changed.some((file) => file.path === path)) return undefined;
    const isRelated = target.level === "top"
      ? sites.some(({ file }) => sharesUnit(file, { real, text, family }))
      : target.level === "member" && types.some((type) => text.includes(type));
    return isRelated ? 0 : undefined;
  });
  const own = changed.filter(({ text }) => text.includes(name)).map(({ path, real }) => ({ path, real, rank: 0 }));
  return (await parseHolders(files, [...own, ...holders], name, signal)).sources;
}

/** Where only one half of `{ old }` is renamed, the shorthand is spelt out. */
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

/** Hidden files are not searched, since even whether they have a word is not to be told. */
async function hiddenWarning(
  files: ProjectFiles,
  { family, level }: CodeSymbol,
  signal: AbortSignal,
): Promise<string[]> {
  const count = level === "local" ? 0 : await files.countHidden(signal, (path) => familyOf(path) === family);
  return count ? [`Not searched: ${plural(count, `${family.name} file`)} that a rule denies reading.`] : [];
}

function fileNameWarning({ sites, family }: CodeSymbol, old: string, name: string): string[] {
  return sites.filter(({ file }) => /^(?:Java|PHP)$/.test(family.name) && basename(file.path).startsWith(`${old}.`))
    .map(({ file, occurrence }) =>
      `${file.path}:${occurrence.line}: the file must also be renamed, to ${
        basename(file.path).replace(old, () => name)
      }`
    );
}

/** The lines that keep the old name. Code that may well mean the target comes first. */
function otherHits(files: ProjectFiles, holders: readonly Holder[], judged: readonly Judged[], old: string): string[] {
  const byPath = Map.groupBy(judged, ({ file }) => file.path);
  const hits = holders.flatMap(({ path }) => {
    const own = byPath.get(path) ?? [];
    const text = own[0]?.file.text ?? files.text(path);
    if (text === undefined) return { rank: 2, hit: `${path}:1: (too large to show)` };
    const verdicts = Map.groupBy(own, ({ occurrence }) => occurrence.start);
    let offset = 0;
    return text.split("\n").flatMap((line, index) => {
      const start = offset;
      offset += line.length + 1;
      const left = (line.includes(old) ? [...line.matchAll(new RegExp(wordPattern(old), "g"))] : [])
        .map((match) => ({
          at: match.index,
          verdicts: verdicts.get(start + match.index)?.map(({ verdict }) => verdict) ?? [],
        }))
        .filter(({ verdicts }) => !verdicts.includes("yes"));
      if (!left[0]) return [];
      const rank = left.some(({ verdicts }) => verdicts.includes("unsure"))
        ? 0
        : left.some(({ verdicts }) => verdicts.length)
        ? 1
        : 2;
      return {
        rank,
        hit: `${path}:${index + 1}: ${oneLine(line.slice(Math.max(0, left[0].at - 80), left[0].at + 400), 160)}`,
      };
    });
  }).sort((a, b) => a.rank - b.rank);
  const more = hits.length > MOST_OTHER_HITS ? [`(and ${hits.length - MOST_OTHER_HITS} more)`] : [];
  return [...hits.slice(0, MOST_OTHER_HITS).map(({ hit }) => hit), ...more];
}
