import { dirname, isAbsolute, isWithin, relative } from "../platform/paths.ts";
import { literalPath } from "./glob.ts";
import { judge } from "./judge.ts";
import type { Access, Policy, PolicyPaths } from "./policy.ts";
import { parseRule } from "./rules.ts";
import { ARGS, fixedStarts } from "./shell/args_wildcard.ts";
import type { Step } from "./shell/command_line.ts";
import { coversStep } from "./shell/judge_command.ts";
import { isOneOf } from "./shell/options.ts";
import { parseCommandLine } from "./shell/parser.ts";

const MAX_RULES = 4;
const MAX_RULE_LENGTH = 160;

/** Whatever their arguments, these destroy nothing and show no content. */
const HARMLESS = "mkdir ls";

/** Returns the narrowest rules that would allow this call and similar ones without asking, if there are any. */
export async function suggestRules(tool: string, access: Access, policy: Policy): Promise<string[]> {
  const texts = [...new Set(candidates(access, policy))];
  if (texts.length > MAX_RULES || texts.some((text) => text.length > MAX_RULE_LENGTH || /\p{C}/u.test(text))) return [];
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
      return parseCommandLine(access.command, places).steps
        .filter((step) => !rules.some((rule) => rule.effect === "allow" && coversStep(rule, step, places)))
        .flatMap((step) => patternFor(step, places) ?? []).map((pattern) => `allow bash(${pattern})`);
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

/** Returns a pattern that covers the step's usual variations, such as `npm test @args`, or else only the step. */
function patternFor(step: Step, places: PolicyPaths): string | undefined {
  const [written = ""] = step.spellings;
  const startsWith = (text: string): boolean => `${written} `.startsWith(`${text} `);
  if (isOneOf(step.program, HARMLESS) && startsWith(step.program)) return `${step.program} *`;
  const [start] = fixedStarts(step, places);
  if (start && startsWith(start)) return `${start} ${ARGS}`;
  // In a rule, `*` is a wildcard and `@` names a preset, so no rule can match only such a command.
  return /^$|^@|\*| @args$/.test(written) ? undefined : written;
}
