import { messageOf } from "../protocol/errors.ts";
import { matchesStars } from "../safety/glob.ts";
import { parseRule, type Rule } from "../safety/rules.ts";

/** Another tool's permission rule, with its kolk equivalent or the reason that there is none. */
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
    websearch: "web_search",
    notebookedit: "notebook",
    askuserquestion: "ask",
  }),
);
const TAKE_PATHS = ["read", "write", "edit", "list", "glob", "grep"];

/**
 * Translates `Bash(npm test:*)` or `Read(./.env)`. `base` is the folder that `/path` is relative to, or "" for the
 * project.
 */
export function translateRule(effect: Rule["effect"], written: string, base = ""): Translation {
  const [, name = written, inside] = /^([\w-]+)\s*\((.*)\)$/s.exec(written.trim()) ?? [];
  const tool = toolNameOf(name);
  const pattern = inside && (TAKE_PATHS.includes(tool) ? pathPattern(inside, base) : inside.replace(/^domain:/, ""));
  return attempt(written, `${effect} ${tool.startsWith("mcp__") ? name : tool}${pattern ? `(${pattern})` : ""}`);
}

/** Returns kolk's name for the tool in `WebFetch` or `Bash(git *)`. */
export function toolNameOf(written: string): string {
  const name = written.replace(/^([\w-]+)\s*\(.*\)$/s, "$1").toLowerCase().trim();
  return TOOLS.get(name) ?? name;
}

/** In kolk the last matching rule wins, so deny rules come last. `native` rules are already in kolk's syntax. */
export function translatePermissions(
  { allow = [], ask = [], deny = [] }: { allow?: string[]; ask?: string[]; deny?: string[] },
  base: string,
  native: readonly string[] = [],
): { rules: Translation[]; asks: Translation[] } {
  return {
    rules: [
      ...allow.map((written) => translateRule("allow", written, base)),
      ...native.map((text) => attempt(text, text)),
      ...deny.map((written) => translateRule("deny", written, base)),
    ],
    asks: ask.map((written) => translateRule("allow", written, base)),
  };
}

/** kolk has no "ask" rules, so an allow rule that overlaps one from any file is dropped. */
export function applyAskRules(translation: Translation, asks: readonly Translation[]): Translation {
  const { written, rule } = translation;
  const guard = rule?.effect === "allow" && asks.find((ask) => ask.rule && overlap(rule, ask.rule));
  return guard ? { written, why: `it would also allow ${guard.written}, which requires approval` } : translation;
}

/** Splits an `allowed-tools` list. A name must never lose its pattern, or it would allow the whole tool. */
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
      why: `kolk has no ${/unknown tool/.test(messageOf(error)) ? "such tool" : "rule of that form"}`,
    };
  }
}

/** Claude Code's patterns follow `.gitignore`: a bare name matches at any depth, and a folder includes its files. */
function pathPattern(pattern: string, base: string): string {
  if (pattern.startsWith("//")) return pattern.slice(1);
  if (pattern.startsWith("/")) return base ? base + pattern : pattern.slice(1);
  if (pattern.startsWith("./")) return pattern.slice(2);
  return /\/./.test(pattern) || pattern.startsWith("**") ? pattern : `**/${pattern}`;
}

/** Reduces a rule's pattern to one in which only `*` is special. An MCP server's name matches all its tools. */
function wildcardOf({ tool, pattern = "*" }: Rule): string {
  if (TAKE_PATHS.includes(tool)) return pattern.replace(/\*\*\//g, "*");
  return tool === "mcp" && !/\*|__/.test(pattern) ? `${pattern}__*` : pattern.replace(/ \*$/, "*");
}

function overlap(allow: Rule, ask: Rule): boolean {
  const family = ({ tool }: Rule): string => tool === "edit" ? "write" : tool;
  const [first, second] = [wildcardOf(allow), wildcardOf(ask)];
  // Two wildcard patterns can overlap if one's literal prefix extends the other's.
  const [start = "", other = ""] = [first, second].map((pattern) => pattern.replace(/\*.*/s, ""));
  const isInFolder = TAKE_PATHS.includes(ask.tool) && matchesStars(`${second.replace(/\/$/, "")}/*`, first);
  return family(allow) === family(ask) && (isInFolder || matchesStars(first, second) || matchesStars(second, first) ||
    (first.includes("*") && second.includes("*") && (start.startsWith(other) || other.startsWith(start))));
}
