// Which commits look like a small fix that comes with a test.
import { extname } from "node:path";
import type { Commit } from "./repository.ts";

const LANGUAGES: Record<string, RegExp> = {
  Python: /^\.py$/,
  JavaScript: /^\.([cm]?js|jsx)$/,
  TypeScript: /^\.([cm]?ts|tsx)$/,
  Go: /^\.go$/,
  Rust: /^\.rs$/,
  Java: /^\.java$/,
  Kotlin: /^\.kt$/,
  C: /^\.[ch]$/,
  "C++": /^\.(cc|cpp|cxx|hpp)$/,
  "C#": /^\.cs$/,
  Ruby: /^\.rb$/,
  PHP: /^\.php$/,
  Swift: /^\.swift$/,
  Elixir: /^\.exs?$/,
  Shell: /^\.(ba)?sh$/,
};

const TEST_FOLDER = /(^|\/)(tests?|testing|specs?|testdata|__tests__|__snapshots__|__fixtures__)\//i;
const TEST_NAME = /(^|\/)(tests?|conftest|test[_-][^/]*|[^/]*[._-](test|spec))\.\w+$|[a-z]Tests?\.\w+$/;
const DOCUMENT =
  /\.(md|rst|txt|adoc|\d)$|(^|\/)(docs?|changelog(\.d)?|news|\.changeset)\/|(^|\/)[A-Z_-]+$|\.d\.[cm]?ts$/;

export function languageOf(path: string): string | undefined {
  return Object.keys(LANGUAGES).find((name) => LANGUAGES[name]!.test(extname(path).toLowerCase()));
}

/** Tests, their helpers and their data. */
export function isTest(path: string): boolean {
  return TEST_FOLDER.test(path) || TEST_NAME.test(path);
}

/** The files of a commit that edits one source file, changes tests, and otherwise touches only documents. */
export function splitFix({ files }: Commit): { source: string; language: string; tests: string[] } | undefined {
  const tests = files.filter(({ path }) => isTest(path));
  const [source, another] = files.filter(({ path }) => !isTest(path) && !DOCUMENT.test(path));
  const language = source?.status === "M" && languageOf(source.path);
  if (!language || another || tests.every(({ status }) => status === "D")) return undefined;
  return { source: source.path, language, tests: tests.map(({ path }) => path) };
}

/** The lines that a patch of one file adds or removes, without their sign. */
export function linesOf(patch: string, sign: "+" | "-"): string[] {
  const lines = patch.split("\n");
  const hunks = lines.slice(lines.findIndex((line) => line.startsWith("@@")));
  return hunks.filter((line) => line.startsWith(sign)).map((line) => line.slice(1));
}

/** Errors that a bug can cause too, such as a call on the wrong object. They count only for a name new to the file. */
const MISSING_MEMBER =
  /has no attribute '(\w+)'|name '(\w+)' is not defined|(\w+)\)? is not a (?:function|constructor)/g;
const MISSING_EXPORT = /(?:cannot import name|unexpected keyword argument|provide an export named) '(\w+)'/g;
const DOES_NOT_COMPILE = /\[build failed\]|error: could not compile|COMPILATION ERROR/;

/** Whether the tests fail for want of a name or signature that the commit adds, which makes it a feature. */
export function needsNewName(failure: string, oldSource: string, patch: string): boolean {
  const wordsOf = (text: string): Set<string> => new Set(text.split(/\W+/));
  const namesIn = (pattern: RegExp): string[] => [...failure.matchAll(pattern)].map((match) => match.slice(1).join(""));
  const [added, old] = [wordsOf(linesOf(patch, "+").join("\n")), wordsOf(oldSource)];
  return DOES_NOT_COMPILE.test(failure) || namesIn(MISSING_EXPORT).some((name) => added.has(name)) ||
    namesIn(MISSING_MEMBER).some((name) => added.has(name) && !old.has(name));
}
