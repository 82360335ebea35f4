import { isCredential } from "./floor/credentials.ts";
import { matchesStars } from "./glob.ts";
import { judgeFetch } from "./judge_fetch.ts";
import { judgeFile } from "./judge_file.ts";
import { coversPath } from "./path_rules.ts";
import type { Access, Policy, Verdict } from "./policy.ts";
import { canonicalTool, decidingRule, parseRule, READ_ONLY_RULE, type Rule } from "./rules.ts";
import { exactly } from "./target.ts";
import { allowedByTier, byRule } from "./verdicts.ts";

/** Under the tier `ask`, these allow just what only reads. */
const READING = parseRule(READ_ONLY_RULE, "session");
const PLAN_RULES = [parseRule("deny mcp", "session"), READING];
const PLANNING: Verdict = {
  outcome: "deny",
  rule: "plan",
  reason: "This turn is for planning, so it may only read. Put the step into your plan, and answer with the plan.",
};

/** Decides on one call: by the floor, then by the rules, then by the jail and the tier. */
export async function judge(tool: string, access: Access, policy: Policy): Promise<Verdict> {
  if (!policy.plan) return await judgeByRules(tool, access, policy);
  // The user's own rules may forbid more, but can allow nothing that planning forbids.
  const usual = await judgeByRules(tool, access, { ...policy, rules: [READING, ...policy.rules] });
  const mayChange = access.kind === "write" || access.kind === "command" || tool.startsWith("mcp__");
  if (usual.outcome === "deny" || !mayChange) return usual;
  const planned = await judgeByRules(tool, access, { tier: "ask", rules: PLAN_RULES, places: policy.places });
  return planned.outcome === "allow" ? usual : PLANNING;
}

async function judgeByRules(tool: string, access: Access, policy: Policy): Promise<Verdict> {
  switch (access.kind) {
    case "read":
    case "write":
      return judgeFile(canonicalTool(tool), access.kind, access.path, policy);
    case "network":
      return judgeFetch(access.url, policy);
    case "command": {
      // The shell parser is large, and many runs never need it.
      const { judgeCommand } = await import("./shell/judge_command.ts");
      return judgeCommand(access.command, policy);
    }
    case "none": {
      const rule = decidingRule(policy.rules, (rule) => namesTool(rule, canonicalTool(tool)));
      return rule ? byRule(rule, tool) : allowedByTier(policy.tier);
    }
  }
}

/**
 * Whether a search must leave out a real path. Given the searching `tool`, its own rules count beside `read` rules.
 * Rules resolve links on each call, so a long search does well to pass `rememberingLinks(places)`.
 */
export function hiddenFromSearch(path: string, { rules, places }: Policy, tool = "read"): boolean {
  return isCredential(exactly(path), "read", places, "likely") ||
    decidingRule(rules, (rule) => coversPath(rule, tool, "read", path, places))?.effect === "deny";
}

function namesTool({ tool: named, pattern }: Rule, tool: string): boolean {
  if (!tool.startsWith("mcp__")) return named === tool && pattern === undefined;
  return named === "mcp" && matchesStars(`mcp__${pattern?.toLowerCase() ?? "*"}`, tool);
}
