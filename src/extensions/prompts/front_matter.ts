import { tryOrUndefined } from "../../util/attempt.ts";
import { KolkError } from "../../protocol/errors.ts";
import { oneLine } from "../../util/text.ts";

export interface Document {
  /** By key, in lower case and with `_` for `-`. A list's items stand one to a line. */
  fields: Map<string, string>;
  body: string;
}

const OPENING = /^\s*---[ \t]*\n/;
const CLOSING = /^(?:---|\.\.\.)[ \t]*$/m;
const ENTRY = /^["']?([\p{L}\w$][\p{L}\p{M}\w ./-]{0,200}?)["']?[ \t]*:(.*)$/su;

/**
 * Splits off the front matter. It is read key by key, since people write values that YAML refuses, such as
 * `Use when: asked` or `[file] [line]`. Those are taken as they stand.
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
    if (!key) throw new KolkError(`its front matter has a line that is no "key: value": ${oneLine(entry, 60)}`);
    const name = key.toLowerCase().replace(/[- ]/g, "_");
    fields.set(name, await readValue(name, written ?? ""));
  }
  return { fields, body: rest.slice(closing.index + closing[0].length).trim() };
}

async function readValue(key: string, written: string): Promise<string> {
  const plain = written.trim().replace(/\s+/g, (gap) => gap.includes("\n") ? " " : gap);
  // A hint's brackets are its text.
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
