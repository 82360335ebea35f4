import { messageOf } from "../protocol/errors.ts";
import { matchesStars } from "../safety/glob.ts";
import { parseRule, type Rule } from "../safety/rules.ts";

/** One of another program's rules, with kolk's for it or why there is none. */
export interface Translation {
  written: string;
  rule?: Rule;
  why?: string;
}

const TOOLS = new Map(
  Object.entries({
    multiedit: "edit",
    ls: "list",
    webfetch: "fetch",
    task: "subagent",
    agent: "subagent",
    todowrite: "todo",
  }),
);
const TAKE_PATHS = ["read", "write", "edit", "list", "glob", "grep"];

/** Reads `Bash(npm test:*)` or `Read(./.env)`. `base` is where a `/path` starts: "" for the project's root. */
export function translateRule(effect: Rule["effect"], written: string, base = ""): Translation {
  const [, name = written, inside] = /^([\w-]+)\((.*)\)$/s.exec(written.trim()) ?? [];
  const tool = TOOLS.get(name.toLowerCase()) ?? name.toLowerCase().trim();
  const pattern = inside && (TAKE_PATHS.includes(tool) ? pathPattern(inside, base) : inside.replace(/^domain:/, ""));
  return attempt(written, `${effect} ${tool.startsWith("mcp__") ? name : tool}${pattern ? `(${pattern})` : ""}`);
}

/**
 * In kolk the last match wins, so the denies come last. It has no rule that asks, so an allow that one overlaps
 * is left out. `spelt` are rules in kolk's own form.
 */
export function translatePermissions(
  { allow = [], ask = [], deny = [] }: { allow?: string[]; ask?: string[]; deny?: string[] },
  base: string,
  spelt: readonly string[] = [],
): Translation[] {
  const asking = ask.map((written) => translateRule("allow", written, base));
  const allowing = allow.map((written): Translation => {
    const { rule, why } = translateRule("allow", written, base);
    const guard = rule && asking.find((other) => other.rule && overlap(rule, other.rule));
    return guard ? { written, why: `it would also allow ${guard.written}, which is to ask` } : { written, rule, why };
  });
  return [
    ...allowing,
    ...spelt.map((text) => attempt(text, text)),
    ...deny.map((written) => translateRule("deny", written, base)),
  ];
}

/** The entries of an `allowed-tools`, which commas or spaces part. */
export function splitToolList(list: string): string[] {
  return list.match(/[\w*-]+(?:\(.*?\)(?=\s*(?:,|$)|\s+[A-Zm]))?/gm) ?? [];
}

function attempt(written: string, text: string): Translation {
  try {
    return { written, rule: parseRule(text, "project") };
  } catch (error) {
    return {
      written,
      why: `kolk has no ${/no known tool/.test(messageOf(error)) ? "such tool" : "rule of that form"}`,
    };
  }
}

/** These follow `.gitignore`, in which a bare name matches at any depth and a folder takes in its files. */
function pathPattern(pattern: string, base: string): string {
  if (pattern.startsWith("//")) return pattern.slice(1);
  if (pattern.startsWith("/")) return base ? base + pattern : pattern.slice(1);
  if (pattern.startsWith("./")) return pattern.slice(2);
  return /\/./.test(pattern) || pattern.startsWith("**") ? pattern : `**/${pattern}`;
}

function overlap(a: Rule, b: Rule): boolean {
  const family = ({ tool }: Rule): string => tool === "edit" ? "write" : tool;
  const [first = "", second = ""] = [a, b].map(({ pattern = "*" }) =>
    pattern.replace(/\*\*\//g, "*").replace(/ \*$/, "*")
  );
  // Two patterns that both end open can meet wherever one's start continues the other's.
  const [start = "", other = ""] = [first, second].map((pattern) => pattern.replace(/\*.*/s, ""));
  return family(a) === family(b) && (matchesStars(first, second) || matchesStars(second, first) ||
    (first.includes("*") && second.includes("*") && (start.startsWith(other) || other.startsWith(start))));
}
