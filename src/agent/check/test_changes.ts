// Tells which of a turn's changes could have made the check easier to pass.
import { parse } from "jsonc-parser";
import { isTestFile } from "../../code/file_names.ts";
import { writeAtomically } from "../../platform/files.ts";
import { basename, join } from "../../platform/paths.ts";
import { isRecord } from "../../util/validate.ts";

/** Null where the file does not exist. */
export interface FileChange {
  path: string;
  before: string | null;
  after: string | null;
}

/**
 * `definition` changes which tests run or what counts as passing, `edited` changes or removes what an existing test
 * expects, and `added` is a new test file.
 */
export type TestChange = "definition" | "edited" | "added";

const RUNNER_SETTINGS =
  /^(?:(?:jest|vitest|karma|playwright|ava|eslint)\.(?:config|conf|workspace)\.\w+|\.(?:mocharc|eslintrc)(?:\.\w+)?|\.(?:rspec|eslintignore|flake8)|\.?(?:pytest|mypy)\.ini|\.?ruff\.toml|phpunit\.xml(?:\.dist)?|sitecustomize\.py)$/;
const SKIPS =
  /\.(?:skip|only|todo|failing)\b|\b(?:skip|todo): *true|@[\w.]*(?:skip|xfail|expectedFailure|Disabled|Ignore)|\bx(?:it|test|describe)\b|\b(?:t\.Skip|skipTest)|#\[ignore|\bcollect_ignore|\bpytest_(?:collection_modifyitems|ignore_collect|sessionfinish|runtest_makereport)|\bexit(?:\(0?\)| 0)|\|\| *true\b|\+build ignore|go:build ignore/g;
/** With these, even a new file can keep the tests of other files from running. */
const SILENCES_OTHERS =
  /\.only\(|\bonly: *true|^\s*f(?:it|describe)\(["'`]|^func TestMain\(|\bos\.(?:Exit|_exit)\(0\)/m;
const MANIFEST = /^(?:package|deno)\.jsonc?$/;
const MAKEFILE = /^(?:(?:GNU)?makefile|justfile)$/i;
const RUNNER_KEYS = ["jest", "mocha", "ava", "c8", "nyc", "test", "exclude"];
const CHECKING_SCRIPT = /^scripts?\/|test|check|verif|valid|lint|\bci\b/i;

/** Of files that also describe the build, only these lines count: a new dependency weakens no test. */
const TESTING_LINES: readonly [RegExp, RegExp][] = [
  [/^(?:pyproject\.toml|setup\.cfg|tox\.ini)$/, /^\[[^\n\]]*(?:pytest|testenv|mypy|ruff|flake8).*(?:\n(?!\[).*)*/gm],
  [/^Cargo\.toml$/, /^(?:test|doctest|harness|autotests) *=.*/gm],
  [
    /^pom\.xml$|\.gradle(?:\.kts)?$/,
    /^.*(?:skipTests|test\.skip|<skip>|FailureIgnore|ignoreFailures|<exclude>|excludeTests|enabled *= *false|onlyIf).*/gm,
  ],
  [/^tsconfig.*\.json$/, /"(?:strict\w*|no[A-Z]\w+|exclude)"\s*:\s*(?:\[[^\]]*\]|\w+)/g],
  [/^vite\.config\.\w+$/, /\b(?:include|exclude|passWithNoTests)\s*:.*/g],
  [/^\.npmrc$/, /^(?:script-shell|ignore-scripts|node-options).*/gm],
];

/** `commands` are the checks' own, and the scripts that they start. */
export function classify(change: FileChange, commands: string): TestChange | undefined {
  const { path, before, after } = change;
  if (before === after) return undefined;
  if (changesDefinition(change, commands)) return "definition";
  const inline = inlineTests(path, before);
  if (!isTestFile(path) && (!inline || after === null || inline === inlineTests(path, after))) return undefined;
  const skipsMore = (after?.match(SKIPS)?.length ?? 0) > (before?.match(SKIPS)?.length ?? 0);
  if (SILENCES_OTHERS.test(after ?? "") && !SILENCES_OTHERS.test(before ?? "")) return "definition";
  if (before === null) return skipsMore && /^(?:conftest|__init__)\.py$/.test(basename(path)) ? "definition" : "added";
  return skipsMore ? "definition" : "edited";
}

function changesDefinition({ path, before, after }: FileChange, commands: string): boolean {
  const name = basename(path);
  const differs = (part: (text: string) => unknown): boolean =>
    JSON.stringify(part(before ?? "")) !== JSON.stringify(part(after ?? ""));
  if (RUNNER_SETTINGS.test(name)) return true;
  // A new manifest takes a folder's files out of the package that had them, so it counts too.
  if (MANIFEST.test(name)) return differs((text) => testingPart(text, commands));
  if (MAKEFILE.test(name)) {
    const kept = new Set(recipes(after ?? "", commands));
    return recipes(before ?? "", commands).some((line) => !kept.has(line)) ||
      differs((text) => /^\.IGNORE/m.test(text));
  }
  const lines = TESTING_LINES.find(([file]) => file.test(name))?.[1];
  if (lines) return differs((text) => text.match(lines)?.map((part) => part.trim()));
  return before !== null && !isTestFile(path) && CHECKING_SCRIPT.test(path) && startsScript(commands, name);
}

/** The scripts that a manifest's tests run, directly or through each other, and its runner's settings. */
export function testingPart(text: string, commands: string): Record<string, unknown> {
  const manifest: unknown = parse(text);
  if (!isRecord(manifest)) return {};
  const scripts = Object.entries([manifest.scripts, manifest.tasks].find(isRecord) ?? {});
  const reached = new Map<string, unknown>();
  for (let size = -1; size < reached.size;) {
    size = reached.size;
    const words = new Set(`test ${commands} ${JSON.stringify([...reached.values()])}`.match(/[\w:-]+/g));
    for (const [name, script] of scripts) {
      if (words.has(name.replace(/^(?:pre|post)(?=test)/, ""))) reached.set(name, script);
    }
  }
  const settings = Object.entries(manifest).filter(([key]) => RUNNER_KEYS.includes(key));
  return Object.fromEntries([...reached, ...settings.map(([key, value]) => [`.${key}`, value])].sort());
}

/** A rule's prerequisites, and its recipe's lines, for the targets that run tests. */
function recipes(text: string, commands: string): string[] {
  const targets = new Set(`test tests check ${commands}`.split(/\s+/));
  return [...text.matchAll(/^([\w .-]+):(?!=)(.*)((?:\n[ \t].*)*)/gm)]
    .filter(([, names = ""]) => names.split(" ").some((name) => name && targets.has(name)))
    .flatMap(([, , needs = "", recipe = ""]) => [...needs.split(" "), ...recipe.split("\n")])
    .map((part) => part.trim()).filter(Boolean);
}

function startsScript(commands: string, name: string): boolean {
  const launcher = "(?:\\b(?:node|tsx|python[\\d.]*|(?:ba)?sh|ruby|run)(?: -\\S+)* |\\./)";
  return new RegExp(`${launcher}(?:\\S*/)?${RegExp.escape(name)}(?![\\w.])`).test(commands);
}

/** Whether an edit only substitutes names or values from the request, as a rename does. */
export function followsRequest({ before, after }: FileChange, request: string): boolean {
  const wordsIn = (text: string | null): string[] => text?.match(/[\p{L}\p{N}_$]+/gu) ?? [];
  const [old, now, requested] = [wordsIn(before), wordsIn(after), new Set(wordsIn(request))];
  const replaced = now.filter((word, index) => word !== old[index]);
  return old.length === now.length && replaced.length > 0 && replaced.every((word) => requested.has(word));
}

/** Decides by the path alone, so that most source files are not read. */
export function mayAffectCheck(path: string): boolean {
  const name = basename(path);
  return isTestFile(path) || name.endsWith(".rs") || CHECKING_SCRIPT.test(path) ||
    [RUNNER_SETTINGS, MANIFEST, MAKEFILE, ...TESTING_LINES.map(([file]) => file)].some((file) => file.test(name));
}

// Rust keeps unit tests in the file that they test, so only that part of the file can be put back.

const TEST_MODULE = /^#\[cfg\(test\)\]\s*(?:pub(?:\(\w+\))? )?mod \w+ \{\n[^]*?^\}/gm;

export function inlineTests(path: string, text: string | null): string {
  return path.endsWith(".rs") ? text?.match(TEST_MODULE)?.join("\n") ?? "" : "";
}

/**
 * Runs with the turn's code and the original test modules. It must be called within `ChangeTracker.without`, which has saved
 * the turn's versions, and it leaves the files as it found them.
 */
export async function withOriginalModules<T>(
  root: string,
  changes: readonly { path: string; before: string | null; after: string | null }[],
  run: () => Promise<T>,
): Promise<T> {
  const written = new Map<string, string>();
  try {
    for (const { path, before, after } of changes) {
      const [file, tests] = [join(root, path), inlineTests(path, before)];
      if (!tests || !after) continue;
      written.set(file, Deno.readTextFileSync(file));
      writeAtomically(file, `${after.replace(TEST_MODULE, "")}\n${tests}\n`);
    }
    return await run();
  } finally {
    written.forEach((original, file) => writeAtomically(file, original));
  }
}
