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
  const [, name = written, inside] = /^([\w-]+)\s*\((.*)\)$/s.exec(written.trim()) ?? [];
  const tool = TOOLS.get(name.toLowerCase()) ?? name.toLowerCase().trim();
  const pattern = inside && (TAKE_PATHS.includes(tool) ? pathPattern(inside, base) : inside.replace(/^domain:/, ""));
  return attempt(written, `${effect} ${tool.startsWith("mcp__") ? name : tool}${pattern ? `(${pattern})` : ""}`);
}

/** In kolk the last match wins, so the denies come last. `spelt` are rules in kolk's own form. */
export function translatePermissions(
  { allow = [], ask = [], deny = [] }: { allow?: string[]; ask?: string[]; deny?: string[] },
  base: string,
  spelt: readonly string[] = [],
): { rules: Translation[]; asks: Translation[] } {
  return {
    rules: [
      ...allow.map((written) => translateRule("allow", written, base)),
      ...spelt.map((text) => attempt(text, text)),
      ...deny.map((written) => translateRule("deny", written, base)),
    ],
    asks: ask.map((written) => translateRule("allow", written, base)),
  };
}

/** kolk has no rule that asks, so an allow that overlaps one is left out, in whichever file either stands. */
export function applyAskRules(translation: Translation, asks: readonly Translation[]): Translation {
  const { written, rule } = translation;
  const guard = rule?.effect === "allow" && asks.find((ask) => ask.rule && overlap(rule, ask.rule));
  return guard ? { written, why: `it would also allow ${guard.written}, which is to ask` } : translation;
}

/** The entries of an `allowed-tools`. A name never loses its pattern, since it would then allow the whole tool. */
export function splitToolList(list: string): string[] {
  const entries = list.match(/#.*|[^\s,;"'[\]()#]+(?:\s*\((?:(?:[^()]|\([^()]*\))*\)|[^]*))?/g) ?? [];
  return entries.filter((entry) => !entry.startsWith("#"));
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

/** A rule's pattern as one in which only `*` is special. A server's name stands for all its tools. */
function wildcardOf({ tool, pattern = "*" }: Rule): string {
  if (TAKE_PATHS.includes(tool)) return pattern.replace(/\*\*\//g, "*");
  return tool === "mcp" && !/\*|__/.test(pattern) ? `${pattern}__*` : pattern.replace(/ \*$/, "*");
}

function overlap(allow: Rule, ask: Rule): boolean {
  const family = ({ tool }: Rule): string => tool === "edit" ? "write" : tool;
  const [first, second] = [wildcardOf(allow), wildcardOf(ask)];
  // Two patterns that both end open can meet wherever one's start continues the other's.
  const [start = "", other = ""] = [first, second].map((pattern) => pattern.replace(/\*.*/s, ""));
  const isInFolder = TAKE_PATHS.includes(ask.tool) && matchesStars(`${second.replace(/\/$/, "")}/*`, first);
  return family(allow) === family(ask) && (isInFolder || matchesStars(first, second) || matchesStars(second, first) ||
    (first.includes("*") && second.includes("*") && (start.startsWith(other) || other.startsWith(start))));
}
