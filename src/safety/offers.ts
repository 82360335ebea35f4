import { dirname, isAbsolute, isWithin, relative } from "../platform/paths.ts";
import { literalPath } from "./glob.ts";
import { judge } from "./judge.ts";
import type { Access, Policy, PolicyPaths } from "./policy.ts";
import { parseRule } from "./rules.ts";
import { coversStep } from "./shell/judge_command.ts";
import type { Step } from "./shell/line.ts";
import { isOneOf } from "./shell/options.ts";
import { readLine } from "./shell/reader.ts";
import { ARGS, fixedStarts } from "./shell/variations.ts";

const MAX_RULES = 4;
const LONGEST_RULE = 160;

/** Whatever their arguments, these destroy nothing and show no content. */
const HARMLESS = "mkdir ls";

/** The narrowest rules that would let this call, and its like, pass unasked. Empty where there are none. */
export async function rulesAllowing(tool: string, access: Access, policy: Policy): Promise<string[]> {
  const texts = [...new Set(candidates(access, policy))];
  if (texts.length > MAX_RULES || texts.some((text) => text.length > LONGEST_RULE || /\p{C}/u.test(text))) return [];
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

/** The step with its ordinary variations, such as `npm test @args`, or else the step alone. */
function patternFor(step: Step, places: PolicyPaths): string | undefined {
  const [written = ""] = step.spellings;
  const startsWith = (text: string): boolean => `${written} `.startsWith(`${text} `);
  if (isOneOf(step.program, HARMLESS) && startsWith(step.program)) return `${step.program} *`;
  const [start] = fixedStarts(step, places);
  if (start && startsWith(start)) return `${start} ${ARGS}`;
  // In a rule a star is any text and `@` names a preset, so such a command has no rule of its own.
  return /^$|^@|\*| @args$/.test(written) ? undefined : written;
}
