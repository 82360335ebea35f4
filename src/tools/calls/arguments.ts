import type { Arguments, ToolSpec } from "../../protocol/messages.ts";
import { quoteWord } from "../../util/text.ts";
import { isRecord, parseJson } from "../../util/validate.ts";
import { readLiteral } from "./loose_json.ts";
import { normalizeName } from "./tool_aliases.ts";

/** What other agents call each argument, without case or separators. */
const ALIASES: Record<string, string> = {
  path: "filepath file filename targetfile absolutepath dirpath dir directory folder targetdirectory",
  content: "contents text filetext filecontent codecontent data code body",
  old: "oldstring oldstr oldtext oldcontent search find original",
  new: "newstring newstr newtext newcontent replace replacement",
  replace_all: "all global",
  command: "cmd commandline script code input",
  background: "runinbackground isbackground",
  offset: "startline linestart start",
  limit: "lines maxlines numlines",
  pattern: "query regex globpattern",
  url: "uri",
  context: "c contextlines",
  output_mode: "mode",
  cell: "cellnumber cellindex index",
  source: "newsource content",
  options: "choices",
  tasks: "plan subtasks",
  prompt: "task instruction instructions",
  after: "dependson deps dependencies needs requires",
  items: "todos tasks plan steps list",
  args: "arguments parameters",
  name: "skill symbol symbolname",
};

const WRAPPERS = ["arguments", "parameters", "args", "input", "params"];

/** The tool lacks these arguments, but ignoring them would make the call do something unintended. */
const NOT_TO_DROP: Record<string, RegExp> = {
  write: /^(?:append|mode|dryrun|base64|.*line|position|offset)$/,
  edit: /^(?:dryrun|preview|(?:is|use)?regexp?|occurrence)$/,
  bash: /^(?:dryrun|args|stdin|env)$/,
};
/** These only explain a call, or ask for what the tool does anyway. */
const COMMENTARY =
  /^(?:description|explanation|reason(?:ing)?|justification|thoughts?|title|n|linenumbers?|recursive|encoding)$/;
const HARMLESS_VALUE = /^(?:false|w|write|overwrite|rewrite|create|\{\}|\[\]|)$/i;

/** Decodes arguments however they are encoded, or returns the reason why they cannot be read. */
export function decodeArguments(raw: unknown): Arguments | "cut" | "malformed" {
  if (Array.isArray(raw) && raw.length === 1 && isRecord(raw[0])) return raw[0];
  if (typeof raw !== "string") return isRecord(raw) ? raw : raw === undefined || raw === null ? {} : "malformed";
  const strict = parseJson(raw.trim() || "{}");
  if (strict !== undefined) return decodeArguments(strict);
  // Some servers send an empty object ahead of the real one.
  const text = raw.trim().replace(/^```\w*\s*|```$|^\{\}(?=\{)/g, "");
  const read = readLiteral(text, 0);
  if (typeof read === "string") return text.startsWith("{") ? read : "malformed";
  return isRecord(read.value) && /^[\s}]*(?:<[^<>]*>\s*)*$/.test(text.slice(read.end)) ? read.value : "malformed";
}

export interface FittedArguments {
  args: Arguments;
  problem?: string;
  /** The arguments that the tool lacks. */
  ignored?: string[];
}

/** Maps arguments to the tool's own names and types. The content of strings is not changed. */
export function fitArguments(given: Arguments, { name: tool, parameters }: ToolSpec): FittedArguments {
  const properties = isRecord(parameters.properties) ? parameters.properties : {};
  const names = Object.keys(properties);
  const nameFor = (key: string): string | undefined =>
    names.find((name) => name === key) ?? names.find((name) => normalizeName(name) === normalizeName(key)) ??
      names.find((name) => ALIASES[name]?.split(" ").includes(normalizeName(key))) ??
      (/^\d$/.test(key) ? names[Number(key)] : undefined);

  const [onlyKey = "", anotherKey] = Object.keys(given);
  const wrapped = !anotherKey && WRAPPERS.includes(onlyKey) && !names.includes(onlyKey) &&
    decodeArguments(given[onlyKey]);
  const args = new Map<string, unknown>();
  const extra = new Map<string, unknown>();
  let problem: string | undefined;
  for (const [key, value] of Object.entries(isRecord(wrapped) ? wrapped : given)) {
    // Models write null for an argument that they mean to leave out.
    if (value === null || value === undefined) continue;
    const name = nameFor(key);
    if (!name) {
      extra.set(normalizeName(key), value);
      const matters = NOT_TO_DROP[tool]?.test(normalizeName(key)) &&
        !HARMLESS_VALUE.test(typeof value === "string" ? value : JSON.stringify(value));
      if (matters) problem = `${tool} has no argument ${key}, so nothing was done. Call it again without ${key}.`;
      continue;
    }
    const argv = name === "command" && typeof value === "string" ? parseJson(value) : value;
    const fitted = name === "command" && Array.isArray(argv) && argv.length
      ? commandLine(argv.map(String))
      : fitItems(coerce(value, properties[name]), properties[name], tool);
    if (args.has(name) && args.get(name) !== fitted) {
      problem = `${name} was given twice, so nothing was done. Give it once.`;
    }
    args.set(name, fitted);
  }
  translateExtras(tool, args, extra);
  const ignored = Object.keys(isRecord(wrapped) ? wrapped : given).filter((key) =>
    !nameFor(key) && extra.has(normalizeName(key)) && !COMMENTARY.test(normalizeName(key)) &&
    !/^(?:false|\[\]|\{\}|"")$/.test(JSON.stringify(extra.get(normalizeName(key))))
  );
  return { args: Object.fromEntries(args), problem, ...ignored.length && { ignored } };
}

/** Nothing may be guessed about an MCP tool, so only spelling and types are fixed. */
export function fitForeignArguments(given: Arguments, { parameters }: ToolSpec): FittedArguments {
  const properties = isRecord(parameters.properties) ? parameters.properties : {};
  const required: unknown[] = Array.isArray(parameters.required) ? parameters.required : [];
  const unused = Object.keys(properties).filter((name) => !Object.hasOwn(given, name));
  const entries = Object.entries(given).flatMap(([key, value]): [string, unknown][] => {
    const name = Object.hasOwn(properties, key)
      ? key
      : unused.find((name) => normalizeName(name) === normalizeName(key)) ?? key;
    const schema = properties[name];
    const isLeftOut = value === null && !required.includes(name) && isRecord(schema) && typeof schema.type === "string";
    return isLeftOut ? [] : [[name, coerce(value, schema)]];
  });
  return { args: Object.fromEntries(entries) };
}

/** A plan's tasks are repaired like arguments, because a dropped `depends_on` would run a task too early. */
function fitItems(value: unknown, schema: unknown, tool: string): unknown {
  const items = isRecord(schema) ? schema.items : undefined;
  if (tool !== "subagent" || !isRecord(items)) return value;
  return [value].flat().filter((item) => item !== "").map((item) =>
    isRecord(item) ? fitArguments(item, { name: tool, description: "", parameters: items }).args : coerce(item, items)
  );
}

function coerce(value: unknown, schema: unknown): unknown {
  const type = isRecord(schema) ? schema.type : undefined;
  if (type === "string") return typeof value === "number" ? String(value) : value;
  if (typeof value !== "string") return value;
  const word = value.trim().toLowerCase();
  if (type === "boolean") {
    return ["true", "yes", "1"].includes(word) ? true : ["false", "no", "0", ""].includes(word) ? false : value;
  }
  if (type === "integer" || type === "number") return /^-?\d+(\.\d+)?$/.test(word) ? Number(word) : value;
  const read = type === "array" || type === "object" ? readLiteral(value, 0) : "malformed";
  return typeof read === "string" ? value : read.value;
}

/** Translates other agents' extra arguments into this tool's own, and removes those from `extra`. */
function translateExtras(tool: string, args: Map<string, unknown>, extra: Map<string, unknown>): void {
  const other = (...keys: string[]): unknown => {
    const key = keys.find((key) => extra.has(key) && extra.get(key) !== "") ?? "";
    const value = extra.get(key);
    extra.delete(key);
    return value;
  };
  const [command, pattern, path, content] = ["command", "pattern", "path", "content"].map((name) => args.get(name));
  const given = (tool === "bash" || tool === "glob") &&
    other("cwd", "workdir", "workingdirectory", "directory", "dirpath", "path");
  const folder = typeof given === "string" && given !== "." ? given : undefined;
  if (tool === "bash") {
    if (typeof command === "string" && folder) args.set("command", `cd ${quoteWord(folder)} || exit\n${command}`);
    const seconds = /^(\d+) ?s(?:ec(?:ond)?s?)?$/.exec(String(args.get("timeout")))?.[1];
    const milliseconds = Number(other("timeoutms"));
    if (seconds) args.set("timeout", Number(seconds));
    if (milliseconds) args.set("timeout", milliseconds / 1000);
  } else if (tool === "read") {
    const lastLine = Number(other("endline", "lineend", "end"));
    if (lastLine > 0) args.set("limit", lastLine - (Number(args.get("offset")) || 1) + 1);
  } else if (tool === "glob") {
    if (typeof pattern === "string" && folder) args.set("pattern", patternBelow(folder.replace(/\/$/, ""), pattern));
  } else if (tool === "grep") {
    const ignoresCase = String(other("i", "ignorecase", "caseinsensitive")) === "true" ||
      String(other("casesensitive")) === "false";
    const included = other("include", "glob", "includepattern", "filepattern", "files");
    const isLiteral = String(other("fixedstrings", "literal")) === "true";
    const around = Math.max(
      ...[other("a", "after", "aftercontext"), other("b", "before", "beforecontext"), args.get("context")].map((
        lines,
      ) => Number(lines) || 0),
    );
    if (typeof pattern === "string") {
      args.set("pattern", (ignoresCase ? "(?i)" : "") + (isLiteral ? RegExp.escape(pattern) : pattern));
    }
    if (around) args.set("context", around);
    if (
      String(other("l", "fileswithmatches", "filesonly", "namesonly")) === "true" || args.get("output_mode") === "files"
    ) {
      args.set("output_mode", "files_with_matches");
    }
    if (typeof included === "string") args.set("path", patternBelow(String(path ?? "."), included));
  } else if (tool === "write" && typeof content === "object" && String(path).endsWith(".json")) {
    args.set("content", `${JSON.stringify(content, null, 2)}\n`);
  }
}

/** A pattern without a folder matches names at any depth. */
function patternBelow(folder: string, pattern: string): string {
  return `${folder}/${pattern.includes("/") ? "" : "**/"}${pattern}`;
}

/** An argv array keeps each element as one word. */
function commandLine(argv: string[]): string {
  const [program = "", flag = "", script = ""] = argv;
  if (argv.length === 3 && /^(?:.*\/)?(?:ba|z)?sh$/.test(program) && /^-l?c$/.test(flag)) return script;
  return argv.length === 1 ? program : argv.map(quoteWord).join(" ");
}
