import { credentialPrefilter, isCredential } from "./floor/credentials.ts";
import { networkFloor, parseUrl } from "./floor/network.ts";
import { matchesStars } from "./glob.ts";
import { judgeFile } from "./judge_file.ts";
import { denialsOf } from "./path_rules.ts";
import type { Access, Policy, Verdict } from "./policy.ts";
import { canonicalTool, decidingRule, parseRule, READ_ONLY_RULE, type Rule } from "./rules.ts";
import { exactly, withLinkCache } from "./target.ts";
import { allowedByTier, askUnlessFullAuto, byRule, quote } from "./verdicts.ts";

/** In the `ask` tier, these rules allow only read-only commands. */
const READING = parseRule(READ_ONLY_RULE, "session");
const PLAN_RULES = [parseRule("deny mcp", "session"), READING];
const PLANNING: Verdict = {
  outcome: "deny",
  rule: "plan",
  reason: "This turn is for planning, so it may only read. Put the step into your plan, and answer with the plan.",
};

const WHAT_ONLY_READS = "A command counts as reading only if it is one such as cat, grep or git diff, stays in the " +
  "project, and has no wildcard in a file name. The grep and glob tools take wildcards.";

const OFFLINE: Verdict = {
  outcome: "deny",
  rule: "subagent_network",
  reason: "This task has no network access. Continue without it, and report that it needs subagent_network on.",
};

/** Allows a call, denies it, or asks. The floor decides first, then the rules, then the jail and the tier. */
export async function judge(tool: string, access: Access, policy: Policy): Promise<Verdict> {
  const isAllowedBy = async (rules: readonly Rule[]): Promise<boolean> =>
    (await judgeByRules(tool, access, { tier: "ask", rules, places: policy.places })).outcome === "allow";
  const rules = policy.limits?.[access.kind];
  if (rules && !await isAllowedBy(rules)) {
    const allowed = rules.map(({ tool, pattern }) => `${tool}(${pattern})`).join(", ");
    return {
      outcome: "deny",
      rule: "agent",
      reason: `This agent's definition limits it to ${allowed || "other tools"}.`,
    };
  }
  if (!policy.plan) return await judgeByRules(tool, access, policy);
  // The user's own rules may forbid more, but can allow nothing that planning forbids.
  const usual = await judgeByRules(tool, access, { ...policy, rules: [READING, ...policy.rules] });
  const mayChange = access.kind === "write" || access.kind === "command" || access.kind === "mcp";
  if (usual.outcome === "deny" || !mayChange) return usual;
  if (await isAllowedBy(PLAN_RULES)) return usual;
  const reason = policy.readOnlyReason ?? PLANNING.reason;
  return { ...PLANNING, reason: access.kind === "command" ? `${reason} ${WHAT_ONLY_READS}` : reason };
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
 * Returns a test for real paths that a search must omit, by the rules for `read` and for `tool`. The test caches
 * symlinks, so use it for one search only.
 */
export function hiddenFromSearch(
  policy: Policy,
  namesIn: (folder: string) => string[],
  tool = "read",
): (path: string) => boolean {
  const places = withLinkCache(policy.places);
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

function judgeFetch(address: string, { tier, rules }: Policy): Verdict {
  const refusal = networkFloor(address);
  if (refusal) return refusal;
  const url = parseUrl(address);
  const rule = decidingRule(
    rules,
    ({ tool, pattern }) => tool === "fetch" && (pattern === undefined || (!!url && matchesUrl(pattern, url))),
  );
  return rule ? byRule(rule, address) : askUnlessFullAuto(tier, `This fetches ${quote(address)}.`);
}

/** Host and path are matched separately, so that a `*` in the host cannot match part of another site's path. */
function matchesUrl(pattern: string, url: URL): boolean {
  const [, scheme = "*", host = "", path = "/*"] = /^(?:([\w*]+):\/\/)?([^/]*)(\/.*)?$/s.exec(pattern) ?? [];
  const port = url.port || (url.protocol === "https:" ? "443" : "80");
  return matchesStars(`${scheme.toLowerCase()}:`, url.protocol) &&
    [url.hostname, `${url.hostname}:${port}`].some((name) => matchesStars(host.toLowerCase(), name)) &&
    matchesStars(path, url.pathname + url.search);
}
