import { applyEdits, modify } from "jsonc-parser";
import { fileError, statIfExists, writeAtomically } from "../platform/files.ts";
import { whileLocked } from "../platform/lock.ts";
import { realPath } from "../platform/paths.ts";
import { usageError } from "../protocol/errors.ts";
import { isRecord } from "../util/validate.ts";
import { parseJsonc } from "./jsonc.ts";
import { checkSettings } from "./settings_file.ts";

interface Change {
  path: (string | number)[];
  value: unknown;
  isArrayInsertion: boolean;
}

/** Sections that accept a single value, and the key it sets: `"effort": "high"`, `"sandbox": true`. */
const SHORT_FORMS = new Map([["effort", "default"], ["sandbox", "enabled"]]);

/** Edits a settings file, preserving its comments, layout and other keys. */
export class SettingsEditor {
  readonly #changes: Change[] = [];
  readonly #original: string;
  #text: string;

  constructor(private readonly file: string) {
    this.#text = this.#original = this.#read();
  }

  get(keys: readonly string[]): unknown {
    return this.#find(keys).value;
  }

  /** An undefined value removes the key. */
  set(keys: readonly string[], value: unknown): this {
    const [section = "", inner] = keys;
    const mainKey = SHORT_FORMS.get(section.toLowerCase());
    const present = this.get([section]);
    if (mainKey && isPlain(present) && inner) {
      if (value !== undefined) this.#put([section], { [mainKey]: present });
      else if (inner.toLowerCase() === mainKey) return this.#put([section], undefined);
    }
    // Writing the short form would erase the section's other keys.
    if (mainKey && isRecord(present) && !inner && isPlain(value)) return this.#put([section, mainKey], value);
    return this.#put(keys, value);
  }

  /** Inserts an item into a list, or removes one if `value` is omitted. */
  splice(keys: readonly string[], index: number, value?: unknown): this {
    return this.#change({ path: [...this.#find(keys).path, index], value, isArrayInsertion: true });
  }

  /** Returns whether the file changed. Throws rather than save invalid settings or add an unknown key. */
  save(): Promise<boolean> {
    return whileLocked(this.file, async () => {
      // Another kolk process may have saved the file in the meantime.
      const saved = this.#read();
      const removesByIndex = this.#changes.some(({ value, isArrayInsertion }) =>
        isArrayInsertion && value === undefined
      );
      if (removesByIndex && saved !== this.#original) {
        throw usageError(`${this.file} was just changed. Check it and try again.`);
      }
      const text = this.#changes.reduce((before, change) => this.#apply(before, change), saved);
      const [added] = (await this.#warningsOf(text)).difference(await this.#warningsOf(saved).catch(() => new Set()));
      if (added) throw usageError(added.replace(" and is ignored", ""));
      if (text !== saved) writeAtomically(realPath(this.file), text, 0o600);
      return text !== saved;
    });
  }

  #read(): string {
    try {
      return statIfExists(this.file) ? new TextDecoder().decode(Deno.readFileSync(this.file)) : "";
    } catch (error) {
      throw fileError(`read ${this.file}`, error);
    }
  }

  async #warningsOf(text: string): Promise<Set<string>> {
    const warnings = new Set<string>();
    await checkSettings(parseJsonc(text, this.file), this.file, (warning) => warnings.add(warning));
    return warnings;
  }

  #put(keys: readonly string[], value: unknown): this {
    const found = this.#find(keys);
    if (value === undefined && found.value === undefined) return this;
    return this.#change({ path: found.path, value, isArrayInsertion: false });
  }

  #change(change: Change): this {
    this.#text = this.#apply(this.#text, change);
    this.#changes.push(change);
    return this;
  }

  #apply(before: string, { path, value, isArrayInsertion }: Change): string {
    const text = before || "{}\n";
    const indent = /^[ \t]+/m.exec(text)?.[0] ?? "  ";
    const formattingOptions = { insertSpaces: indent[0] === " ", tabSize: indent.length };
    try {
      return applyEdits(text, modify(text, path, value, { formattingOptions, isArrayInsertion }));
    } catch {
      throw usageError(
        `${this.file} has a plain value where ${path.join(".")} needs a section. Remove that value first.`,
      );
    }
  }

  /** Looks up a key path ignoring case, and returns it as the file spells it. */
  #find(keys: readonly string[]): { path: string[]; value: unknown } {
    let value = parseJsonc(this.#text, this.file);
    const path = keys.map((key) => {
      const entry = Object.entries(isRecord(value) ? value : {}).find(([normalized]) =>
        normalized.toLowerCase() === key.toLowerCase()
      );
      value = entry?.[1];
      return entry?.[0] ?? key;
    });
    return { path, value };
  }
}

function isPlain(value: unknown): boolean {
  return typeof value === "string" || typeof value === "boolean";
}
