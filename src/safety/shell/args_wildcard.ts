// Defines what `@args` matches in a rule: the files and tests that a command targets, and how much it prints.
import { isWithin } from "../../platform/paths.ts";
import { unescapeGlob } from "../glob.ts";
import type { PolicyPaths } from "../policy.ts";
import { isKnown, type Step } from "./command_line.ts";
import { isOneOf, lookUp } from "./options.ts";
import { isHarmlessGit } from "./read_only.ts";
import { locate } from "./resolve_path.ts";
import { unwrap } from "./wrappers.ts";

export const ARGS = "@args";

type Words = readonly string[];

interface Family {
  /** The number of words after the program that determine what it does. */
  fixed: number;
  /** Whether the words after those may vary. */
  accepts(rest: Words): boolean;
}

const TOOLS = "pytest py.test unittest jest vitest mocha ava tap rspec phpunit pest ctest bats " +
  "tsc eslint prettier mypy pyright flake8 pylint black isort rubocop shellcheck";
/** The subcommands of each program that take paths or test names. */
const SUBCOMMANDS: Readonly<Record<string, string>> = {
  "cargo go deno dotnet mix swift flutter dart zig rails playwright": "test check build vet clippy lint fmt bench",
  "ruff biome": "check format lint",
  "node": "--test",
  "npm": "test t",
};
/** These commands run another program. */
const LAUNCHER =
  /^(?:npx|bunx|(?:npm|pnpm|yarn|bundle) exec|(?:uv|poetry|pipenv|pdm|hatch) run|python[\d.]* -m|pnpm|yarn)$/;
const RUNS_SCRIPT = /^(?:(?:npm|pnpm|yarn|bun) run(?:-script)?|deno task|pnpm|yarn|bun|composer)$/;
/** Another script may take a verb, as in `npm run db -- drop`. */
const CHECKING_SCRIPT = /^(?:test|spec|lint|check|typecheck|e2e)s?(?:[:_-][\w:-]+)?$/;
const INTERPRETER = /^(?:node|python[\d.]*|ruby|php|tsx)$/;
const TEST_SCRIPT = /(?:^|[/._-])(?:test|spec)(?:[._-][^/]*)?\.\w+$/;

const SWITCHES = "-- --verbose --quiet --silent --no-color --color --bail --exitfirst --lf --last-failed --ff " +
  "--no-header --disable-warnings --collect-only --runInBand --run --nocapture --exact --lib --all --workspace " +
  "--all-targets --release --no-fail-fast --failfast -failfast -race -short --info --stacktrace";
const SELECTORS = "-k -m -t -g -p -run -count -timeout --grep --filter --test --tests --testNamePattern " +
  "--testPathPattern --test-name-pattern --package --maxfail --tb --timeout -Dtest";
/** These flags decide whether files change, so they stay in the rule. They take no value, so what follows may vary. */
const MODES = "--check --dry-run --diff --noEmit --fix --write -w -u --update --updateSnapshot --amend";

/** Options are allowlisted, because each tool has its own ways to write a file or load code. */
function selecting(
  isOperand: (word: string) => boolean,
  switches = SWITCHES,
  selectors = SELECTORS,
): Family["accepts"] {
  return (rest) =>
    rest.every((word, i) => {
      if (isOneOf(rest[i - 1] ?? "-", selectors) && !word.startsWith("-")) return true;
      if (!word.startsWith("-")) return !/^[@+]|^\w+=|:\/\//.test(word) && isOperand(word);
      return /^-[vqxs]+$/.test(word) || isOneOf(word.split("=")[0] ?? "", `${switches} ${selectors}`);
    });
}

const anyOperand = (): boolean => true;

function familyOf(program: string, args: Words): Family | undefined {
  const [first = "", second = ""] = args;
  const behind = (count: number): Family | undefined => {
    const inner = familyOf(args[count]?.split("/").at(-1) ?? "", args.slice(count + 1));
    return inner && { ...inner, fixed: inner.fixed + count + 1 };
  };
  const wrapped = unwrap(program, args, "");
  if (wrapped?.kind === "command" && program !== "xargs") {
    const start = wrapped.words.findIndex((word) => !word.includes("="));
    return start < 0 ? undefined : behind(args.length - wrapped.words.length + start);
  }
  const launched = LAUNCHER.test(`${program} ${first}`) ? behind(1) : LAUNCHER.test(program) ? behind(0) : undefined;
  if (launched) return launched;

  const taking = (fixed: number): Family => ({ fixed, accepts: selecting(anyOperand) });
  if (isOneOf(program, TOOLS)) return taking(0);
  if (isOneOf(first, lookUp(SUBCOMMANDS, program) ?? "-")) return taking(1);
  if (RUNS_SCRIPT.test(`${program} ${first}`) && CHECKING_SCRIPT.test(second)) return taking(2);
  if (RUNS_SCRIPT.test(program) && CHECKING_SCRIPT.test(first)) return taking(1);
  // Another operand would be another build target.
  if (isOneOf(program, "mvn mvnw gradle gradlew") && /^\w/.test(first)) {
    return { fixed: 1, accepts: selecting(() => false, SWITCHES, "--tests -Dtest") };
  }
  if (INTERPRETER.test(program) && TEST_SCRIPT.test(first)) {
    const accepts = selecting((word) => TEST_SCRIPT.test(word), "--verbose", "-k");
    return { fixed: 0, accepts };
  }
  if (program !== "git") return undefined;
  if (isOneOf(first, "add commit")) {
    return { fixed: 1, accepts: selecting(anyOperand, "-- -a -A -u --all --quiet", "-m -am --message") };
  }
  const reads = isOneOf(first, "status diff log show blame grep ls-files rev-parse");
  return reads ? { fixed: 1, accepts: (rest) => isHarmlessGit([first, ...rest]) } : undefined;
}

/** Returns each prefix of the step, shortest first, whose remaining words `@args` matches. */
export function fixedStarts({ program, args, spellings, cwd }: Step, places: PolicyPaths): string[] {
  const family = args.every((word) => word !== "" && isKnown(word)) ? familyOf(program, args) : undefined;
  if (!family) return [];
  const text = spellings.at(-1) ?? "";
  const head = text.slice(0, text.length - unescapeGlob(args.join(" ")).length).trim();
  const staysInside = (word: string): boolean =>
    locate(word.replace(/^-[\w-]*=?/, ""), cwd, true, places).every(({ path }) => isWithin(places.root, path));
  const starts: string[] = [];
  for (let count = family.fixed; count <= Math.min(args.length, family.fixed + 12); count++) {
    const [kept, rest] = [args.slice(0, count), args.slice(count)];
    const last = count > family.fixed ? kept.at(-1) ?? "" : "";
    // The value of an option such as `--output` belongs to what was approved.
    const awaitsValue = /^-[^=]*$/.test(last) && !isOneOf(last, `${MODES} ${SWITCHES}`);
    if (awaitsValue || kept.some((word) => /[\s\\*]/.test(word))) continue;
    if (family.accepts(rest) && rest.every(staysInside)) starts.push([head, ...kept].join(" "));
  }
  return starts;
}
