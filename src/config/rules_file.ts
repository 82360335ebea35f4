import { applyEdits, modify } from "jsonc-parser";
import { fileError, statIfThere, writeAtomically } from "../platform/files.ts";
import { realPath } from "../platform/paths.ts";
import { isRecord } from "../protocol/validate.ts";
import { parseJsonc } from "./jsonc.ts";

export type RuleEdit = { put: string; at: "start" | "end" } | { remove(entry: unknown): boolean };

/** Changes `security.allowRules` in a settings file. Its comments, layout and other keys stay. */
export function editRules(file: string, edit: RuleEdit): void {
  try {
    const saved = statIfThere(file) ? new TextDecoder().decode(Deno.readFileSync(file)) : "";
    const settings = parseJsonc(saved, file);
    const [section, security] = entryOf(settings, "security");
    const [key, rules] = entryOf(security, "allowRules");
    const entries = Array.isArray(rules) ? rules : [];
    const indent = /^[ \t]+/m.exec(saved)?.[0] ?? "  ";
    const formattingOptions = { insertSpaces: indent[0] === " ", tabSize: indent.length };
    const changed = (text: string, index: number, value?: string): string =>
      applyEdits(text, modify(text, [section, key, index], value, { formattingOptions, isArrayInsertion: true }));
    const text = "put" in edit
      ? changed(saved || "{}\n", edit.at === "start" ? 0 : entries.length, edit.put)
      : entries.reduceRight((text: string, entry, index) => edit.remove(entry) ? changed(text, index) : text, saved);
    // Never leave a file that the next start cannot read.
    parseJsonc(text, file);
    if (text !== saved) writeAtomically(realPath(file), text, 0o600);
  } catch (error) {
    throw fileError(`change ${file}`, error);
  }
}

/** A key as the file spells it, and its value. */
function entryOf(section: unknown, key: string): [string, unknown] {
  const entries = isRecord(section) ? Object.entries(section) : [];
  return entries.find(([spelt]) => spelt.toLowerCase() === key.toLowerCase()) ?? [key, undefined];
}
