import { parserFor } from "../../code/parser.ts";
import { listed } from "../../util/text.ts";
import type { ProjectFiles } from "../files/project_files.ts";
import { findCollision, usesOf } from "./collisions.ts";
import { ClassHierarchy } from "./hierarchy.ts";
import { isValidName, wordPattern } from "./names.ts";
import { fileNameWarning, hiddenWarning, linesLeft } from "./other_hits.ts";
import { judgeOccurrences, usageOf } from "./references.ts";
import { chooseTarget } from "./rename_target.ts";
import { familyOf, parseHolders } from "./survey.ts";
import { parseQuery, type Site } from "./symbol.ts";

const MAX_FILES = 1000;

export interface RenameRequest {
  /** It may be qualified, as in `User.mail`. */
  old: string;
  name: string;
  /** A file that the request names as the definition's home. */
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
  if (old === name) return { refusal: `The new name is the same as the old one, ${old}. Give another.` };

  // A file that is too large to search comes with no text, and matters only if it is source code.
  const { holders, isComplete } = await files.containing(
    wordPattern(old),
    signal,
    MAX_FILES,
    (path, text) => text || familyOf(path) ? 0 : undefined,
  );
  if (!isComplete) {
    return {
      refusal: `${old} is in more than ${MAX_FILES} files, which is the limit for a rename. Tell the user so.`,
    };
  }
  const { sources, unread } = await parseHolders(files, holders, old, signal);
  const usage = usageOf(old, sources, await ClassHierarchy.around(files, sources, signal));
  const { symbols, hierarchy } = usage;
  const target = chooseTarget(usage, query, request.path && files.spell(request.path));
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
  const warnings = [...await hiddenWarning(files, target, signal), ...fileNameWarning(target, old, name)];
  return { changes, otherHits: [...warnings, ...linesLeft(files, holders, judged, old)] };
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
