import { isRecord, parseJson } from "../../protocol/validate.ts";
import type { RawCall } from "../../providers/model.ts";
import { matchAt, type Reading, readLiteral } from "./literal.ts";

export interface Parsed {
  calls: RawCall[];
  end: number;
}

export interface Place {
  text: string;
  /** Where the dialect's head ends. */
  at: number;
  /** The name in the head. */
  name: string;
  /** Whether call markup leads up to it, so that it is a call even if the tool is unknown. */
  marked: boolean;
  isTool(name: string): boolean;
}

interface Dialect {
  /** Sticky. Its first group that matched is the tool's name. */
  head: RegExp;
  /** Whether the head alone shows that a call is meant. */
  marked: boolean;
  parse(place: Place): Parsed | undefined;
}

/** Heads are tried at every place in a text, so each has a bound on how far it looks. */
const NAME = "([\\w.:-]{1,128})";
const head = (source: string): RegExp => new RegExp(source.replaceAll("NAME", NAME), "y");

/** Each model family's way to write a call. The first that fits wins. */
export const DIALECTS: Record<string, Dialect> = {
  llamaFunction: { head: head(`<function=NAME>\\s*(?=\\{)`), marked: true, parse: literalArguments },
  qwenXml: {
    head: head(`(?:<|(?=f)(?<=<tool_call>\\s{0,80}))function(?: ?= ?| name=)["']?NAME["']?>`),
    marked: true,
    parse: tagged(/<parameter(?: ?= ?| name=)["']?([\w-]+)["']?>/, /<\/parameter>/, /<\/function>|<\/tool_call>/, true),
  },
  attributes: {
    head: head(`<(?:function|tool_call) name=["']NAME["']\\s{1,80}(?:arguments|parameters|args)=`),
    marked: true,
    parse: attributeArguments,
  },
  invoke: {
    head: head(`<(?:\\w+:|[｜|]DSML[｜|])?invoke name=["']NAME["']>`),
    marked: true,
    parse: tagged(
      /<(?:\w+:|[｜|]DSML[｜|])?parameter name=["']([\w-]+)["'][^>]*>/,
      /<\/(?:\w+:|[｜|]DSML[｜|])?parameter>/,
      /<\/(?:\w+:|[｜|]DSML[｜|])?invoke>/,
      false,
    ),
  },
  glm: {
    head: head(`(?!\\s)(?<=<tool_call>\\s*)NAME\\s*(?=<arg_key>|</tool_call>)|(?<![^\\n])NAME\\s*(?=<arg_key>)`),
    marked: true,
    parse: tagged(/<arg_key>\s*([\w-]+)\s*<\/arg_key>\s*<arg_value>/, /<\/arg_value>/, /<\/tool_call>/, false),
  },
  harmony: { head: head(`to=NAME[^{\\n]{0,80}?<\\|message\\|>`), marked: true, parse: literalArguments },
  harmonyWithoutTokens: {
    head: head(`to=functions\\.NAME (?:json|code)? ?(?=\\{)`),
    marked: true,
    parse: literalArguments,
  },
  nameElement: { head: head(`<name>NAME</name>\\s*<arguments>`), marked: false, parse: closedBy(literalArguments) },
  // Data comes in these tags too, so they are no markup.
  jsonElement: { head: head(`<(?:response|json|xml)>\\s*(?=[{[])`), marked: false, parse: closedBy(jsonCalls) },
  deepSeek: {
    head: head(`function<[｜|]tool.sep[｜|]>NAME|NAME<[｜|]tool.sep[｜|]>`),
    marked: true,
    parse: literalArguments,
  },
  kimi: { head: head(`NAME\\s*<\\|tool_call_argument_begin\\|>`), marked: true, parse: literalArguments },
  mistral: { head: head(`NAME(?:\\[CALL_ID\\]\\w+)?\\[ARGS\\]`), marked: true, parse: literalArguments },
  gemma: { head: head(`call:NAME(?=\\{)`), marked: false, parse: literalArguments },
  reAct: { head: head(`Action: *NAME\\s*Action Input:`), marked: false, parse: literalArguments },
  nameAsTag: { head: head(`<(\\w+)>(?=\\s*<\\w+>)`), marked: false, parse: elements },
  python: { head: head(`\\[?\\s{0,80}(?:print\\()?NAME(?=\\()`), marked: false, parse: pythonCall },
  nameThenJson: {
    head: head(`NAME\\s*(?=\\{)`),
    marked: false,
    parse: literalArguments,
  },
  // Qwen2.5-Coder copies a doubled brace from its own template.
  json: { head: head(`\\{(?=\\{")|(?=[{[])`), marked: false, parse: jsonCalls },
};

function broken(name: string, flaw: NonNullable<RawCall["flaw"]>, text: string): Parsed {
  return { calls: [{ name, args: text, flaw }], end: text.length };
}

function literalArguments({ text, at, name, marked, isTool }: Place): Parsed | undefined {
  if (!marked && !isTool(name)) return undefined;
  const fence = matchAt(/\s*```\w*/y, text, at)?.[0] ?? "";
  const read = readLiteral(text, at + fence.length);
  if (typeof read === "string") return marked || read === "cut" ? broken(name, read, text) : undefined;
  const closingFence = fence && matchAt(/\s*```/y, text, read.end)?.[0] || "";
  return { calls: [{ name, args: read.value }], end: read.end + closingFence.length };
}

const ENTITIES: Record<string, string> = { quot: '"', apos: "'", lt: "<", gt: ">", amp: "&" };

/** `<function name="read" arguments='{"path": "a"}'/>`. The JSON may be escaped, as a string or for XML, or not at all. */
function attributeArguments({ text, at, name }: Place): Parsed {
  const read = attributeValue(text, at);
  if (typeof read === "string") return broken(name, read, text);
  const end = matchAt(/["']?\s*\/?>/y, text, read.end);
  return end ? { calls: [{ name, args: read.value }], end: read.end + end[0].length } : broken(name, "cut", text);
}

function attributeValue(text: string, at: number): Reading {
  const asString = matchAt(/"\{\s*\\"[^"\\]*(?:\\[^][^"\\]*)*"/y, text, at)?.[0];
  const forXml = matchAt(/"\{\s*&quot;[^"]*"/y, text, at)?.[0];
  const escaped = asString ?? forXml;
  if (!escaped) return readLiteral(text, /["']/.test(text.charAt(at)) ? at + 1 : at);
  const json = asString
    ? parseJson(asString)
    : escaped.slice(1, -1).replace(/&(quot|apos|lt|gt|amp);/g, (whole, entity) => ENTITIES[entity] ?? whole);
  const read = typeof json === "string" ? readLiteral(json, 0) : "malformed";
  return typeof read === "string" ? "malformed" : { value: read.value, end: at + escaped.length };
}

/** Takes in the closing tag that follows. */
function closedBy(parse: Dialect["parse"]): Dialect["parse"] {
  return (place) => {
    const parsed = parse(place);
    return parsed && { ...parsed, end: parsed.end + (matchAt(/\s*<\/\w+>/y, place.text, parsed.end)?.[0].length ?? 0) };
  };
}

/** `write(path="a", content="b")`. In plain code the same name may be anyone's function, so it needs keywords. */
function pythonCall({ text, at, name, marked, isTool }: Place): Parsed | undefined {
  if (!marked && !(isTool(name) && matchAt(/\(\s*(?:\w+\s*=[^=]|\{)/y, text, at))) return undefined;
  const read = readLiteral(text, at);
  if (typeof read === "string") return marked || read === "cut" ? broken(name, read, text) : undefined;
  const args = isRecord(read.value) && isRecord(read.value[0]) ? read.value[0] : read.value;
  return { calls: [{ name, args }], end: read.end + (matchAt(/\)?(?:\s*\])?/y, text, read.end)?.[0].length ?? 0) };
}

const NAME_KEYS = ["name", "tool", "tool_name", "function_name", "function", "action", "recipient_name"];
const ARGUMENT_KEYS = ["arguments", "parameters", "args", "input", "params", "action_input", "tool_input"];
const WRAPPER_KEYS = ["function", "tool_calls", "tool_call", "function_call", "tool_uses"];
const IDLE_KEYS = ["id", "type", "index", "tool_call_id", "thought", "thoughts", "reasoning"];

function jsonCalls(place: Place): Parsed | undefined {
  const { text, at, marked, isTool } = place;
  const read = readLiteral(text, at);
  if (typeof read !== "string") {
    const calls = callsIn(read.value, place);
    return calls?.length ? { calls, end: read.end } : undefined;
  }
  const name = matchAt(/\[?\s*\{\s*["']?name["']?\s*:\s*["']([\w.:-]+)["']\s*,\s*["']?(?:arg|param)/y, text, at)?.[1];
  return marked || (name && isTool(name)) ? broken(name ?? "", read, text) : undefined;
}

/** Undefined for anything with more to it than a call has: that is data, or the definition of a tool. */
function callsIn(value: unknown, place: Place): RawCall[] | undefined {
  if (Array.isArray(value)) {
    const lists = value.map((item) => callsIn(item, place));
    return lists.every((calls) => calls !== undefined) ? lists.flat() : undefined;
  }
  if (!isRecord(value)) return undefined;
  const keys = Object.keys(value).filter((key) => !IDLE_KEYS.includes(key));
  const [only = ""] = keys;
  if (keys.length === 1 && WRAPPER_KEYS.includes(only) && typeof value[only] === "object") {
    return callsIn(value[only], place);
  }
  if (keys.length === 1 && place.marked && place.isTool(only) && isRecord(value[only])) {
    return [{ name: only, args: value[only] }];
  }

  const nameKey = NAME_KEYS.find((key) => typeof value[key] === "string");
  const name = String(value[nameKey ?? ""]);
  if (!nameKey || !(place.marked || place.isTool(name))) return undefined;
  const argumentKey = ARGUMENT_KEYS.find((key) => key in value);
  const args = value[argumentKey ?? ""];
  if (argumentKey) {
    return place.marked || (keys.length === 2 && !(isRecord(args) && "properties" in args))
      ? [{ name, args }]
      : undefined;
  }
  // Arguments beside the name look like any record that has a name, so they need markup or the key "tool".
  const { [nameKey]: _, ...beside } = value;
  return place.marked || nameKey === "tool" ? [{ name, args: beside }] : undefined;
}

/** Arguments that each stand between two tags. With `padded`, a line break after and before them is layout. */
function tagged(opener: RegExp, closer: RegExp, callEnd: RegExp, padded: boolean): Dialect["parse"] {
  const next = new RegExp(`\\s*${opener.source}`, "y");
  const finish = new RegExp(`\\s*(?:${callEnd.source}|$)`, "y");
  return ({ text, at, name }) => {
    const args: [string, string][] = [];
    for (let open = matchAt(next, text, at); open; open = matchAt(next, text, at)) {
      const start = at + open[0].length;
      const close = valueEnd(text, start, opener, closer, callEnd);
      if (!close) return broken(name, "cut", text);
      const value = text.slice(start, close.index);
      args.push([open[1] ?? "", padded ? value.replace(/^\r?\n|\r?\n$/g, "") : value]);
      at = close.index + close[0].length;
    }
    const end = matchAt(finish, text, at);
    return end
      ? { calls: [{ name, args: Object.fromEntries(args) }], end: at + end[0].length }
      : broken(name, "cut", text);
  };
}

/** A value may hold the very tags that surround it, so its end is the closing tag that the structure calls for. */
function valueEnd(
  text: string,
  start: number,
  opener: RegExp,
  closer: RegExp,
  callEnd: RegExp,
): RegExpExecArray | null {
  const follower = `\\s*(?:${opener.source}|${callEnd.source})`;
  const tags = new RegExp(`(?<close>${closer.source})|${opener.source}`, "g");
  let depth = 0;
  for (let tag = matchAt(tags, text, start); tag; tag = tags.exec(text)) {
    if (!tag.groups?.close) depth++;
    else if (depth > 0) depth--;
    else if (matchAt(new RegExp(`${follower}|\\s*$`, "y"), text, tags.lastIndex)) return tag;
  }
  // The tags do not pair up: one is text, or the closing one was left out before the next line's tag.
  return matchAt(
    new RegExp(`${closer.source}(?=${follower})|(?<=\\n)(?=${opener.source}|${callEnd.source})`, "g"),
    text,
    start,
  );
}

/** `<write><path>a</path><content>b</content></write>` */
function elements({ text, at, name, isTool }: Place): Parsed | undefined {
  if (!isTool(name)) return undefined;
  const element = new RegExp(`\\s*<(\\w+)>(?:\\r?\\n)?([^]*?)</\\1>(?=\\s*(?:<\\w+>|</${name}>))`, "y");
  const args: [string, string][] = [];
  for (let match = matchAt(element, text, at); match; match = matchAt(element, text, at)) {
    args.push([match[1] ?? "", match[2] ?? ""]);
    at += match[0].length;
  }
  const end = matchAt(new RegExp(`\\s*</${name}>`, "y"), text, at);
  return end ? { calls: [{ name, args: Object.fromEntries(args) }], end: at + end[0].length } : undefined;
}
