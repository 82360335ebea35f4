import { usageError } from "../protocol/errors.ts";
import { expandBraces } from "./glob.ts";

/** A `kept` rule was added at an approval prompt or with a command. */
export type RuleSource = "user" | "project" | "flag" | "session" | "kept";

/** This pattern of a `bash` rule matches the common read-only commands. */
export const READ_ONLY = "@read-only";
export const READ_ONLY_RULE = `allow bash(${READ_ONLY})`;

export interface Rule {
  effect: "allow" | "deny";
  /** In lower case, with `exec` spelled `bash`. */
  tool: string;
  /** Absent if the rule covers the whole tool. */
  pattern?: string;
  source: RuleSource;
  /** The rule in its usual spelling, which parses back to the same rule. */
  text: string;
}

const PATH_TOOLS = ["read", "write", "edit", "list", "glob", "grep", "symbols"];
const PATTERN_TOOLS = ["bash", ...PATH_TOOLS, "fetch", "mcp"];
const PLAIN_TOOLS = ["ask", "job", "memory", "sessions", "subagent", "todo", "use"];

/** Reads `allow bash(git *)` or `deny fetch`. On the command line, `allow` may be left out. */
export function parseRule(text: string, source: RuleSource): Rule {
  const invalid = (cause: string): Error =>
    usageError(
      `The rule ${JSON.stringify(text)} ${cause}. Write it like "allow bash(git *)" or "deny read(secrets/**)".`,
    );

  const [, verb, name, rest = ""] = /^(?:(allow|deny)\b\s*)?([\w*-]*)\s*(.*)$/is.exec(text.trim()) ?? [];
  if (!verb && source !== "flag") throw invalid("does not start with allow or deny");
  if (!name) throw invalid("has no tool name");
  if (rest !== "" && !/^\(.*\)$/s.test(rest)) throw invalid("needs its pattern in one pair of parentheses");

  const isMcpName = rest === "" && /^mcp__./i.test(name);
  const tool = isMcpName ? "mcp" : canonicalTool(name);
  const written = isMcpName ? name : rest.slice(1, -1).trim();
  if (!PATTERN_TOOLS.includes(tool) && !PLAIN_TOOLS.includes(tool)) {
    throw invalid(`has an unknown tool (expected ${[...PATTERN_TOOLS, ...PLAIN_TOOLS].join(", ")})`);
  }
  if (rest !== "" && written === "") throw invalid("has an empty pattern");

  const effect = verb?.toLowerCase() === "deny" ? "deny" : "allow";
  if (written === "" || written === "*") return { effect, tool, source, text: `${effect} ${tool}${written && "(*)"}` };
  if (PLAIN_TOOLS.includes(tool)) throw invalid(`has a pattern, but ${tool} does not take one`);
  if (PATH_TOOLS.includes(tool) && !expandBraces(written)) throw invalid("has too many alternatives in braces");
  const pattern = canonicalPattern(tool, written);
  return { effect, tool, pattern, source, text: `${effect} ${tool}(${pattern})` };
}

function canonicalPattern(tool: string, written: string): string {
  if (tool === "mcp") return written.replace(/^mcp__/i, "");
  if (tool !== "bash") return written;
  return written
    // A no-break space pasted from a web page would stop a deny from ever matching.
    .replace(/\p{Zs}/gu, " ")
    // `npm test:*` is how Claude Code writes `npm test *`.
    .replace(/:\*$/, " *");
}

export function canonicalTool(name: string): string {
  const tool = name.toLowerCase();
  return tool === "exec" ? "bash" : tool;
}

/** The last rule that matches, except that a project's rule never overrides a deny from anywhere else. */
export function decidingRule(rules: readonly Rule[], matches: (rule: Rule) => boolean): Rule | undefined {
  const last = rules.findLast(matches);
  if (last?.source !== "project") return last;
  const personal = rules.findLast((rule) => rule.source !== "project" && matches(rule));
  return personal?.effect === "deny" ? personal : last;
}
