// The commands that run a fix's tests and the whole suite, without a project's linters and reporters.
import { existsSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import * as z from "zod/mini";
import { detectChecks } from "../../../src/agent/check/detect.ts";
import { commandLine } from "../../../src/agent/check/project_check.ts";
import { tryOrUndefined } from "../../../src/util/attempt.ts";
import { quoteWord } from "../../../src/util/text.ts";
import { languageOf } from "./candidates.ts";

const HELPER =
  /(^|\/)(conftest\.py|__init__\.py|(__)?(fixtures?|helpers?|support|testdata|snapshots)(__)?[/.])|-d\.ts$/;
const PYTHON_TEST = /(^|\/)(test[^/]*|[^/]*_test)\.py$/;
const SCRIPT = /\.[cm]?[jt]sx?$/;
const RUNNER = /^(?:\S*\/)?_?(mocha|jest|vitest|tape|tap|ava|jasmine|borp)(?:\.js)?$/;
/** Flags that say how tests are loaded. The others choose files, reporters or coverage. */
const SETUP_FLAG = /^(-r|--require|--import|--loader|--config|-u|--ui|--timeout|--file|--env)(=|$)/;
/** A longer list of names would crowd the prompt, so the whole package runs instead. */
const MAX_GO_PATTERN = 300;

const manifest = z.object({ scripts: z.record(z.string(), z.string()) });

/**
 * `changed` runs as few other tests as its runner allows. `template` is the user's own command, in which `{tests}` stands
 * for the changed test files.
 */
export function testCommands(
  root: string,
  source: string,
  changed: string[],
  template?: string,
): { changed: string; suite: string } | undefined {
  const tests = changed.filter((path) => existsSync(join(root, path)) && languageOf(path) && !HELPER.test(path));
  const [found] = template ? [] : detectChecks(root, [source, ...tests]);
  const commandFor = (paths: string[]): string => {
    if (!found) return template!.replaceAll("{tests}", () => paths.map(argument).join(" "));
    const folder = join(root, found.directory);
    const files = paths.map((path) => relative(folder, join(root, path)));
    const { command } = found;
    const direct = forPython(command, files) ?? forGo(command, files, folder) ?? forNode(command, files, folder);
    return commandLine({ ...found, command: direct ?? command, detected: true }, root, root);
  };
  return template || found ? { changed: commandFor(tests), suite: commandFor([]) } : undefined;
}

function argument(path: string): string {
  return quoteWord(/^[-~]/.test(path) ? `./${path}` : path);
}

function forPython(command: string, files: string[]): string | undefined {
  const tests = files.filter((path) => PYTHON_TEST.test(path));
  const runner = /^.* -m (pytest.*|unittest)/.exec(command)?.[0];
  return runner && tests.length ? [runner, ...tests.map(argument)].join(" ") : undefined;
}

function forGo(command: string, files: string[], folder: string): string | undefined {
  if (!command.startsWith("go test")) return undefined;
  const tests = files.filter((path) => path.endsWith("_test.go"));
  const packages = new Set(tests.map((path) => dirname(path) === "." ? "." : quoteWord(`./${dirname(path)}`)));
  const names = tests.flatMap((path) =>
    Deno.readTextFileSync(join(folder, path)).match(/(?<=^func )(Test(?!Main\b)|Example|Fuzz)\w*/gm) ?? []
  ).join("|");
  const only = names && names.length <= MAX_GO_PATTERN ? ` -run '^(${names})$'` : "";
  // Today's vet rejects code that was fine when it was committed.
  return `go test -vet=off${only} ${[...packages].join(" ") || "./..."}`;
}

/** Calls the runner directly, since a `test` script often lints, measures coverage or audits as well. */
function forNode(command: string, files: string[], folder: string): string | undefined {
  const script = /^(?:CI=true )?(?:npm|pnpm|yarn|bun) (?:run )?(\S+)/.exec(command)?.[1];
  const text = tryOrUndefined(() => JSON.parse(Deno.readTextFileSync(join(folder, "package.json")).trim()));
  const scripts = manifest.safeParse(text).data?.scripts ?? {};
  const tests = files.filter((path) => SCRIPT.test(path)).map(argument);
  const runs = commandsIn(script ? scripts[script] ?? "" : command, scripts).flatMap((words) => {
    const isNode = words.includes("node") && words.includes("--test");
    const at = words.findIndex((word) => isNode ? word === "node" : RUNNER.test(word));
    if (at < 0) return [];
    // borp only wraps Node's runner.
    const name = RUNNER.exec(words[at]!)?.[1]?.replace("borp", "");
    const runner = name ? `node_modules/.bin/${name}${name === "vitest" ? " run" : ""}` : "node --test";
    const variables = words.slice(0, at).filter((word) => /^\w+=/.test(word));
    const rest = words.slice(at + 1).filter((word) => word !== "--test" && word !== "run");
    return [...variables, runner, ...tests.length ? [...setupFlags(rest), ...tests] : rest].join(" ");
  });
  // A change to test data alone may concern any of the suites.
  return tests.length ? runs[0] : runs.join(" && ") || undefined;
}

/** The simple commands of a script as words, quotes kept, with those of the scripts that it calls. */
function commandsIn(script: string, scripts: Record<string, string>): string[][] {
  return script.split(/&&|\|\|?|;/).flatMap((part) => {
    const words = [...part.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? []];
    const manager = words.findIndex((word) => /^(npm|pnpm|yarn|bun|run-[sp]|npm-run-all)$/.test(word));
    const called = manager < 0 ? [] : words.slice(manager + 1).filter((word) => Object.hasOwn(scripts, word));
    if (!called.length) return [words];
    return called.flatMap((name) => commandsIn(scripts[name]!, { ...scripts, [name]: "" }));
  });
}

function setupFlags(words: string[]): string[] {
  const takesValue = (word = ""): boolean => SETUP_FLAG.test(word) && !word.includes("=");
  return words.filter((word, at) =>
    SETUP_FLAG.test(word) || takesValue(words[at - 1]) || /^--(experimental-(?!test-coverage)|exit$)/.test(word)
  );
}
