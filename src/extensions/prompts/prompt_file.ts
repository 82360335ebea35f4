import { KolkError } from "../../protocol/errors.ts";
import { tryOrUndefined } from "../../util/attempt.ts";
import { oneLine } from "../../util/text.ts";
import { injectionIn } from "./injection_check.ts";

/** Where a skill, a command file or a custom subagent was found. */
export interface PromptLocation {
  kind: "skill" | "command" | "agent";
  scope: "built-in" | "project" | "personal";
  /** The name of its folder or file. */
  label: string;
  path: string;
  /** It is in another agent's folder. */
  isForeign?: boolean;
}

export interface PromptFile extends PromptLocation {
  name: string;
  description: string;
  whenToUse: string;
  argumentHint: string;
  userInvocable: boolean;
  modelInvocable: boolean;
  expectsTools: boolean;
  allowedTools: string;
  /** The tools of a custom subagent. Without any, it has all. */
  tools: string;
  disallowedTools: string;
  model: string;
  /** The file declares hooks, which kolk does not run. */
  hasHooks: boolean;
  body: string;
}

const MAX_NAME_LENGTH = 64;
const MAX_DESCRIPTION_LENGTH = 1024;

/** Throws errors whose messages are fragments to follow a colon. */
export async function readPromptFile(location: PromptLocation, text: string): Promise<PromptFile> {
  const isSkill = location.kind === "skill";
  if (isSkill) refuseInjection(text);
  const { fields, body } = await readDocument(text);
  // An agent's text is a system prompt, so only what every request shows of it is scanned.
  if (location.kind === "agent") refuseInjection(fields.get("description") ?? "");
  const flag = (key: string, fallback: boolean): boolean => {
    const word = fields.get(key)?.replace(/\s+#.*/, "").toLowerCase() || String(fallback);
    if (/^(?:true|yes|on|1|false|no|off|0)$/.test(word)) return /^(?:true|yes|on|1)$/.test(word);
    throw new KolkError(`in its front matter, ${key} must be true or false`);
  };
  const line = (key: string): string => oneLine(fields.get(key) ?? "", MAX_DESCRIPTION_LENGTH);
  const name = slug(location.kind !== "command" && line("name").replace(/\s+#.*/, "") || location.label);
  if (!name || name.length > MAX_NAME_LENGTH) {
    throw new KolkError(`its name must have 1 to ${MAX_NAME_LENGTH} letters or digits`);
  }
  if (!body) throw new KolkError("it has no text");
  return {
    ...location,
    name,
    description: line("description") || oneLine(body.replace(/\n[^]*/, "").replace(/^#+/, ""), 100),
    whenToUse: line("when_to_use"),
    argumentHint: line("argument_hint"),
    userInvocable: flag("user_invocable", true),
    modelInvocable: isSkill && !flag("disable_model_invocation", false),
    expectsTools: flag("expects_tools", true),
    allowedTools: fields.get("allowed_tools") ?? "",
    tools: fields.get("tools") ?? "",
    disallowedTools: fields.get("disallowedtools") ?? fields.get("disallowed_tools") ?? "",
    model: line("model").replace(/\s+#.*/, ""),
    hasHooks: fields.has("hooks"),
    body,
  };
}

function refuseInjection(text: string): void {
  const injection = injectionIn(text);
  if (injection) throw new KolkError(`it looks like a prompt injection: ${injection}`);
}

/** Normalizes a name to the form typed after the slash. */
export function slug(name: string): string {
  return name.normalize().toLowerCase().replace(/[^\p{L}\p{M}\p{N}_:.]+/gu, "-").replace(/^-|-$/g, "");
}

export interface Document {
  /** Keys are in lower case, with `_` for `-`. List items are separated by newlines. */
  fields: Map<string, string>;
  body: string;
}

const OPENING = /^\s*---[ \t]*\n/;
const CLOSING = /^(?:---|\.\.\.)[ \t]*$/m;
const ENTRY = /^["']?([\p{L}\w$][\p{L}\p{M}\w ./-]{0,200}?)["']?[ \t]*:(.*)$/su;

/**
 * Splits off the front matter. It is parsed key by key, because common values such as `Use when: asked` or `[file]
 * [line]` are invalid YAML. Those are taken literally.
 */
export async function readDocument(text: string): Promise<Document> {
  const opening = OPENING.exec(text)?.[0];
  if (!opening) return { fields: new Map(), body: text.trim() };
  const rest = text.slice(opening.length);
  const closing = CLOSING.exec(rest);
  if (!closing) throw new KolkError("its front matter has no closing ---");
  const matter = rest.slice(0, closing.index).replace(/^#.*\n/gm, "");
  const indent = /^[ \t]*(?=\S)/m.exec(matter)?.[0] ?? "";
  const fields = new Map<string, string>();
  for (const entry of matter.replaceAll(new RegExp(`^${indent}`, "gm"), "").split(/\n(?=[^\s\-\]}])/)) {
    if (!entry.trim()) continue;
    const [, key, written] = ENTRY.exec(entry.trim()) ?? [];
    if (!key) throw new KolkError(`its front matter has a line that is not "key: value": ${oneLine(entry, 60)}`);
    const name = key.toLowerCase().replace(/[- ]/g, "_");
    fields.set(name, await readValue(name, written ?? ""));
  }
  return { fields, body: rest.slice(closing.index + closing[0].length).trim() };
}

async function readValue(key: string, written: string): Promise<string> {
  const plain = written.trim().replace(/\s+/g, (gap) => gap.includes("\n") ? " " : gap);
  // Brackets in an argument hint are literal text, not a YAML list.
  const isYaml = key === "argument_hint" ? /^["'|>]/.test(plain) : /^["'[{|>-]/.test(plain);
  if (!isYaml) return plain;
  const { load, FAILSAFE_SCHEMA } = await import("js-yaml");
  const source = `value: ${written.replace(/^\t+/gm, "  ")}\n`;
  const value: unknown = tryOrUndefined(() => Object(load(source, { schema: FAILSAFE_SCHEMA })).value);
  if (typeof value === "string") return value.trim();
  if (Array.isArray(value) && value.every((item) => typeof item === "string")) return value.join("\n");
  if (value === undefined && /^(?:"[^"]*|'[^']*|\[[^\]]*|\{[^}]*)$/.test(plain)) {
    throw new KolkError(`in its front matter, the ${plain[0]} of ${key} is never closed`);
  }
  return plain;
}
