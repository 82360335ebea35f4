// Finds failed tests and builds among the commands that the model ran itself.
import { isTestFile } from "../../code/file_names.ts";
import { isWithin, relative, resolve } from "../../platform/paths.ts";
import type { Step } from "../../safety/shell/command_line.ts";
import { parseCommandLine } from "../../safety/shell/parser.ts";
import type { ExecutedCall } from "../call_runner.ts";
import type { CheckSetup } from "./check_runner.ts";
import { failureNames, isMissingRunner } from "./failures.ts";
import { type ProjectCheck, sameCommand } from "./project_check.ts";

export interface RedRun {
  check: ProjectCheck;
  /** As opposed to a build, a linter or a type checker. */
  runsTests: boolean;
  timedOut: boolean;
  /** No file has changed since. */
  isCurrent: boolean;
}

interface ModelCheck {
  check: ProjectCheck;
  kind: "tests" | "build" | "lint";
  selection: string[];
  endsLine: boolean;
  isChained: boolean;
}

const SCRIPT = "(?:npm|pnpm|yarn|bun|deno)(?: run| run-script| task)?";
const TOOL = "(?:(?:npx|bunx|pnpm exec|yarn|uv run|poetry run|bundle exec|python[\\d.]* -m) )?";
const BUILDER = "(?:make|just|cargo|go|mvnw?|gradlew?|dotnet|mix|swift|rake)";
const END = "(?::\\S+)?(?: |$)";
const TESTS = new RegExp(
  `^(?:(?:${SCRIPT}|${BUILDER}|python[\\d.]* manage\\.py) tests?|${TOOL}(?:pytest|unittest|tox|jest|vitest|mocha|rspec|phpunit|ctest))${END}`,
);
const BUILDS = new RegExp(
  `^(?:(?:${SCRIPT}|${BUILDER}) (?:build|compile|check|lint|type-?check|vet|clippy|verify|all)|${TOOL}(?:tsc|eslint|mypy|pyright|ruff check|flake8)|make$)${END}`,
);
/** How runners sum up a red run, which is all that `tail` may leave. */
const FAILURE_SUMMARY =
  /^(?:make(?:\[\d+\])?: \*\*\* |npm (?:ERR!|error) |Node\.js v\d|Traceback \(most|FAIL(?:ED)?\b|[#ℹ] fail [1-9]|test result: FAILED|(?:Tests:|=+)? *[1-9]\d* fail(?:ed|ing)\b)/m;
const LINTS = /\b(?:lint|eslint|vet|clippy|mypy|pyright|ruff|flake8)\b/;
const FILTER_FLAG = /^(?:-[ktg]|-run|--(?:grep|filter|ignore|deselect|test-name-pattern|testNamePattern))$/;
const INTERPRETER = /^(?:node|python[\d.]*|bash|sh|ruby|php)$/;

export function isRunOf(command: string, { name, args }: ExecutedCall): boolean {
  return name === "bash" && sameCommand(String(args.command), command);
}

/** Returns the model's latest failed run of tests, a build or a linter that no later passing run supersedes. */
export function lastRedRun(ran: readonly ExecutedCall[], setup: CheckSetup): RedRun | undefined {
  const greenSince: ModelCheck[] = [];
  for (const [index, call] of [...ran.entries()].reverse()) {
    const { name, args, status, text } = call;
    if (name !== "bash" || typeof args.command !== "string" || args.background || status === "refused") continue;
    const found = checkIn(args.command, setup);
    if (!found || isMissingRunner(text)) continue;
    // In a pipeline, the exit code belongs to another program.
    const isRed = found.endsLine ? status === "failed" : showsFailure(text) || (status === "failed" && found.isChained);
    const timedOut = call.facts?.timedOut ?? false;
    if (!isRed && !timedOut) greenSince.push(found);
    else if (!greenSince.some((green) => timedOut || supersedes(green, found, text))) {
      const isCurrent = !ran.slice(index + 1).some(({ changed }) => changed.length);
      return { check: found.check, runsTests: found.kind === "tests", timedOut, isCurrent };
    }
  }
  return undefined;
}

/** A green linter says nothing about red tests, and neither does a part of the suite or another package's. */
function supersedes(green: ModelCheck, red: ModelCheck, output: string): boolean {
  if (red.kind === "lint") return true;
  if (green.kind !== red.kind) return false;
  // A run that names no failure may only have been started in the wrong way.
  if (!failureNames(output).length) return true;
  const isAsWide = green.selection.every((word) => red.selection.some((chosen) => chosen.startsWith(word)));
  return isAsWide && isWithin(resolve("/", green.check.directory), resolve("/", red.check.directory));
}

/** The files and test names that a run is limited to. */
function selectionOf({ args }: Step): string[] {
  return args.filter((word, index) =>
    FILTER_FLAG.test(args[index - 1] ?? "") || FILTER_FLAG.test(word.split("=")[0]!) && word.includes("=") ||
    /^[^-].*(?:\.\w|\/\w)/.test(word) && word !== "manage.py"
  ).map((word) => word.replace(/^\.\//, ""));
}

function showsFailure(output: string): boolean {
  return FAILURE_SUMMARY.test(output) || failureNames(output).length > 0;
}

function checkIn(
  line: string,
  { configured, workspace: { root, cwd }, policy }: CheckSetup,
): ModelCheck | undefined {
  if (configured && sameCommand(line, configured)) {
    const check = { directory: ".", command: configured, detected: false };
    return { check, kind: "tests", selection: [], endsLine: true, isChained: false };
  }
  const { steps } = parseCommandLine(line, policy().places);
  const step = steps.findLast((step) => kindOf(step) && isWithin(root, step.cwd));
  const kind = step && kindOf(step);
  if (!step || !kind) return undefined;
  // Only the check itself is run again, and nothing else that stood on its line.
  const written = step.spellings.find((spelling) => line.includes(spelling));
  const directory = relative(root, written ? step.cwd : cwd) || ".";
  return {
    check: { directory, command: written ?? line, detected: false },
    kind,
    selection: selectionOf(step),
    endsLine: step === steps.at(-1),
    isChained: !/[|;\n]/.test(line),
  };
}

function kindOf({ program, args }: Step): ModelCheck["kind"] | undefined {
  if (args.some((word) => /^--(?:help|version|fix|write|watch)$/.test(word))) return undefined;
  const words = [program, ...args.filter((word) => word === "-m" || !word.startsWith("-"))];
  const runsFile = INTERPRETER.test(program) &&
    (args.includes("--test") || /^\S+$/.test(words[1] ?? "") && isTestFile(words[1]!));
  if (runsFile || TESTS.test(words.join(" ")) || (program.endsWith(".sh") && isTestFile(program))) return "tests";
  if (!BUILDS.test(words.join(" "))) return undefined;
  return LINTS.test(words.join(" ")) ? "lint" : "build";
}
