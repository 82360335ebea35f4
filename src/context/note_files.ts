// Finds the instruction files of kolk and of other agents, and reads when a rule applies.
import { isWithin, join, relative } from "../platform/paths.ts";
import { expandBraces, matchesNames, namesOf } from "../safety/glob.ts";
import { namesIn } from "../util/attempt.ts";

export interface NoteFiles {
  /** The first of these that is not empty is used. */
  main: string[];
  /** These are used as well. */
  more: string[];
  /** These have front matter that says when they apply. */
  rules: string[];
}

export interface RuleText {
  body: string;
  /** It applies only once the model uses a file that matches one of these. */
  globs?: string[];
  /** A Cursor rule that is neither always on nor tied to files. It is left to the model if it has a `description`. */
  onRequest?: { description: string };
}

const MAIN_NAMES = ["kolkrabbi.md", "agents.md", "claude.md"];
const MORE_NAMES = ["claude.local.md", ".cursorrules"];
const MAX_RULES = 200;
const MAX_DEPTH = 4;

/** Names are matched in any letter case. */
export function noteFilesIn(folder: string): NoteFiles {
  const names = namesIn(folder).sort();
  const claude = names.includes(".claude") ? claudeFilesIn(join(folder, ".claude")) : undefined;
  const cursor = names.includes(".cursor") ? rulesIn(join(folder, ".cursor", "rules")) : [];
  return {
    main: named(folder, names, MAIN_NAMES),
    more: [...claude?.more ?? [], ...named(folder, names, MORE_NAMES)],
    rules: [...claude?.rules ?? [], ...cursor],
  };
}

export function claudeFilesIn(folder: string): NoteFiles {
  const names = namesIn(folder);
  const rules = names.includes("rules") ? rulesIn(join(folder, "rules")) : [];
  return { main: [], more: named(folder, names, ["claude.md"]), rules };
}

function named(folder: string, names: readonly string[], wanted: readonly string[]): string[] {
  return wanted.flatMap((one) => names.filter((name) => name.toLowerCase() === one)).map((name) => join(folder, name));
}

function rulesIn(folder: string, depth = 0): string[] {
  return namesIn(folder).sort().values().filter((name) => !name.startsWith(".")).flatMap((name) =>
    /\.mdc?$/i.test(name) ? [join(folder, name)] : depth < MAX_DEPTH ? rulesIn(join(folder, name), depth + 1) : []
  ).take(MAX_RULES).toArray();
}

/** The front matter is read line by line, because Cursor writes values such as `*.ts`, which are not valid YAML. */
export function readRule(path: string, text: string): RuleText {
  const [whole = "", matter = ""] = /^\s*---[ \t]*\n((?:[^]*?\n)??)---[ \t]*(?:\n|$)/.exec(text) ?? [];
  const field = (key: string): string =>
    new RegExp(`^${key}:(.*(?:\\n[ \\t-].*)*)`, "im").exec(matter)?.[1]?.trim() ?? "";
  const body = text.slice(whole.length).trim();
  if (/^["']?true/i.test(field("alwaysApply"))) return { body };
  const list = (field("paths") || field("globs")).replace(/^\[(.*)\]$/s, "$1").replace(/^\s*- |\s#.*/gm, "");
  const globs = list.match(/(?:\{[^}]*\}|[^,\n"'])+/g)?.map((glob) => glob.trim()).filter(Boolean);
  if (globs?.length) return { body, globs };
  const description = field("description").replace(/^[>|]-?|^(["'])(.*)\1$/s, "$2").trim();
  return /\.mdc$/i.test(path) ? { body, onRequest: { description } } : { body };
}

/** A pattern without a slash matches at any depth. */
export function matchesGlobs(globs: readonly string[], folder: string, path: string): boolean {
  const names = isWithin(folder, path) ? namesOf(relative(folder, path)) : [];
  return names.length > 0 &&
    globs.flatMap((glob) => expandBraces(glob) ?? []).some((glob) =>
      matchesNames(namesOf(glob.includes("/") ? glob.replace(/^\.\//, "").replace(/\/$/, "/**") : `**/${glob}`), names)
    );
}
