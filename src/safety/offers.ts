import { dirname, isAbsolute, isWithin, relative } from "../platform/paths.ts";
import { literalPath } from "./glob.ts";
import { judge } from "./judge.ts";
import type { Access, Policy } from "./policy.ts";
import { parseRule } from "./rules.ts";
import { coversStep } from "./shell/judge_command.ts";
import type { Step } from "./shell/line.ts";
import { isOneOf } from "./shell/options.ts";
import { readLine } from "./shell/reader.ts";

const MOST_RULES = 4;
const LONGEST_RULE = 160;

/** Whatever their arguments, these do one kind of thing. */
const SINGLE_PURPOSE = "pytest jest vitest mocha tsc eslint prettier ruff mypy black rspec phpunit ctest mkdir ls";
const WITH_SUBCOMMANDS =
  "git npm pnpm yarn bun deno cargo go make just mvn gradle dotnet pip pip3 uv poetry bundle mix";
const RUNS_SCRIPT = "run run-script task";
/** Subcommands that start, set up or publish whatever comes after them. */
const OPEN_ENDED = `${RUNS_SCRIPT} exec x dlx eval tool config publish`;
/** Most of git's other subcommands have an option that destroys work. */
const SAFE_IN_GIT = "status diff log show blame grep ls-files rev-parse add commit fetch";

/** The narrowest rules that would let this call, and its like, pass unasked. Empty where there are none. */
export async function rulesAllowing(tool: string, access: Access, policy: Policy): Promise<string[]> {
  const texts = [...new Set(candidates(access, policy))];
  if (texts.length > MOST_RULES || texts.some((text) => text.length > LONGEST_RULE || /\p{C}/u.test(text))) return [];
  return await wouldAllow(texts, tool, access, policy) ? texts : [];
}

export async function wouldAllow(texts: string[], tool: string, access: Access, policy: Policy): Promise<boolean> {
  const rules = [...texts.map((text) => parseRule(text, "kept")), ...policy.rules];
  return (await judge(tool, access, { ...policy, rules })).outcome === "allow";
}

function candidates(access: Access, policy: Policy): string[] {
  const { rules, places } = policy;
  switch (access.kind) {
    case "command":
      return readLine(access.command, places).steps
        .filter((step) => !rules.some((rule) => rule.effect === "allow" && coversStep(rule, step, policy)))
        .flatMap((step) => patternFor(step) ?? []).map((pattern) => `allow bash(${pattern})`);
    case "read":
    case "write": {
      const path = isWithin(places.root, access.path) ? relative(places.root, access.path) : access.path;
      const isAlone = isAbsolute(path) || /^[.~]|\/\./.test(path) || !path.includes("/");
      const literal = (text: string): string => literalPath(text).replace(/^~/, "./~");
      return [`allow ${access.kind}(${isAlone ? literal(path) : `${literal(dirname(path))}/**`})`];
    }
    case "network":
      return [`allow fetch(${new URL(access.url).host})`];
    case "mcp":
      return [`allow mcp(${access.tool.replace("mcp__", "")})`];
    case "none":
      return [];
  }
}

/** The step's whole family, such as `npm test *`, or else the step alone. */
function patternFor(step: Step): string | undefined {
  const [written = ""] = step.spellings;
  const family = familyOf(step);
  const isPlain = (word: string): boolean => /^\w[\w:.-]*$/.test(word);
  if (family?.every(isPlain) && `${written} `.startsWith(`${family.join(" ")} `)) return `${family.join(" ")} *`;
  // In a rule a star is any text and `@` names a preset, so such a command has no rule of its own.
  return /^$|^@|\*/.test(written) ? undefined : written;
}

/** The first words of a step, where they tell what it does whatever follows them. */
function familyOf({ program, args: [subcommand = "", script = ""] }: Step): string[] | undefined {
  if (isOneOf(program, SINGLE_PURPOSE)) return [program];
  if (!isOneOf(program, WITH_SUBCOMMANDS)) return undefined;
  if (program === "git" && !isOneOf(subcommand, SAFE_IN_GIT)) return undefined;
  if (!isOneOf(subcommand, OPEN_ENDED)) return [program, subcommand];
  // After `uv run` and `poetry run` comes any program, and not one of the project's scripts.
  const namesScript = isOneOf(subcommand, RUNS_SCRIPT) && !isOneOf(program, "uv poetry");
  return namesScript ? [program, subcommand, script] : undefined;
}
