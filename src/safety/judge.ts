import { credentialPrefilter, isCredential } from "./floor/credentials.ts";
import { matchesStars } from "./glob.ts";
import { judgeFetch } from "./judge_fetch.ts";
import { judgeFile } from "./judge_file.ts";
import { denialsOf } from "./path_rules.ts";
import type { Access, Policy, Verdict } from "./policy.ts";
import { canonicalTool, decidingRule, parseRule, READ_ONLY_RULE, type Rule } from "./rules.ts";
import { exactly, rememberingLinks } from "./target.ts";
import { allowedByTier, askUnlessFullAuto, byRule } from "./verdicts.ts";

/** Under the tier `ask`, these allow just what only reads. */
const READING = parseRule(READ_ONLY_RULE, "session");
const PLAN_RULES = [parseRule("deny mcp", "session"), READING];
const PLANNING: Verdict = {
  outcome: "deny",
  rule: "plan",
  reason: "This turn is for planning, so it may only read. Put the step into your plan, and answer with the plan.",
};

const OFFLINE: Verdict = {
  outcome: "deny",
  rule: "subagent_network",
  reason: "This task has no network. Go on without it, and report that subagent_network would have to be on.",
};

/** Decides on one call: by the floor, then by the rules, then by the jail and the tier. */
export async function judge(tool: string, access: Access, policy: Policy): Promise<Verdict> {
  if (!policy.plan) return await judgeByRules(tool, access, policy);
  // The user's own rules may forbid more, but can allow nothing that planning forbids.
  const usual = await judgeByRules(tool, access, { ...policy, rules: [READING, ...policy.rules] });
  const mayChange = access.kind === "write" || access.kind === "command" || access.kind === "mcp";
  if (usual.outcome === "deny" || !mayChange) return usual;
  const planned = await judgeByRules(tool, access, { tier: "ask", rules: PLAN_RULES, places: policy.places });
  return planned.outcome === "allow" ? usual : { ...PLANNING, reason: policy.whyReadOnly ?? PLANNING.reason };
}

async function judgeByRules(tool: string, access: Access, policy: Policy): Promise<Verdict> {
  switch (access.kind) {
    case "read":
    case "write":
      return judgeFile(canonicalTool(tool), access.kind, access.path, policy);
    case "network":
      return policy.network === false ? OFFLINE : judgeFetch(access.url, policy);
    case "command": {
      // The shell parser is large, and many runs never need it.
      const { judgeCommand } = await import("./shell/judge_command.ts");
      return await judgeCommand(access.command, policy);
    }
    case "mcp": {
      const rule = decidingRule(policy.rules, (rule) => coversMcpTool(rule, access.tool.toLowerCase()));
      return rule ? byRule(rule, tool) : askUnlessFullAuto(policy.tier, "This calls a tool of an MCP server.");
    }
    case "none": {
      const rule = decidingRule(policy.rules, (rule) => rule.tool === canonicalTool(tool) && !rule.pattern);
      return rule ? byRule(rule, tool) : allowedByTier(policy.tier);
    }
  }
}

/**
 * Tells whether a search must leave out a real path. Given the searching `tool`, its own rules count beside `read`
 * rules. It remembers where links lead, so it serves one search.
 */
export function hiddenFromSearch(
  policy: Policy,
  namesIn: (folder: string) => string[],
  tool = "read",
): (path: string) => boolean {
  const places = rememberingLinks(policy.places);
  const mayBeCredential = credentialPrefilter(places, namesIn);
  const { ruleFor } = denialsOf(policy.rules, "read", places, tool);
  return (path) =>
    (mayBeCredential(path) && isCredential(exactly(path), "read", places, "likely")) || ruleFor(path) !== undefined;
}

/** A server's name alone stands for all its tools. */
function coversMcpTool({ tool: named, pattern = "*" }: Rule, tool: string): boolean {
  const wanted = `mcp__${pattern.toLowerCase()}${/\*|__/.test(pattern) ? "" : "__*"}`;
  return named === "mcp" && matchesStars(wanted, tool);
}
