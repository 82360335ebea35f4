import { applyEdits, modify } from "jsonc-parser";
import { fileError, statIfThere, writeAtomically } from "../platform/files.ts";
import { realPath } from "../platform/paths.ts";
import { usageError } from "../protocol/errors.ts";
import { isRecord } from "../protocol/validate.ts";
import { parseJsonc } from "./jsonc.ts";
import { checkSettings } from "./settings_file.ts";

/** A settings file that is being changed. Its comments, layout and other keys stay. */
export class SettingsEdit {
  readonly #saved: string;
  #text: string;

  constructor(private readonly file: string) {
    try {
      this.#text = this.#saved = statIfThere(file) ? new TextDecoder().decode(Deno.readFileSync(file)) : "";
    } catch (error) {
      throw fileError(`read ${file}`, error);
    }
  }

  get(keys: readonly string[]): unknown {
    return this.#find(keys).value;
  }

  /** Undefined removes the key. */
  set(keys: readonly string[], value: unknown): this {
    if (value === undefined && this.get(keys) === undefined) return this;
    // `"effort": "high"` is short for a section, which must be there to take a key.
    const [first = "", second] = keys;
    const short = first.toLowerCase() === "effort" && second ? this.get([first]) : undefined;
    if (typeof short === "string") this.set([first], { default: short });
    return this.#change(this.#find(keys).path, value, false);
  }

  /** Inserts an item into a list, or with no `value` removes one. */
  splice(keys: readonly string[], index: number, value?: unknown): this {
    return this.#change([...this.#find(keys).path, index], value, true);
  }

  /** It never leaves a file that the next start would refuse, nor adds a key that it would ignore. */
  async save(): Promise<void> {
    const unknown = async (text: string): Promise<Set<string>> => {
      const warnings = new Set<string>();
      await checkSettings(parseJsonc(text, this.file), this.file, (warning) => warnings.add(warning));
      return warnings;
    };
    const [added] = (await unknown(this.#text)).difference(await unknown(this.#saved).catch(() => new Set<string>()));
    if (added) throw usageError(added.replace(" and is ignored", ""));
    try {
      if (this.#text !== this.#saved) writeAtomically(realPath(this.file), this.#text, 0o600);
    } catch (error) {
      throw fileError(`change ${this.file}`, error);
    }
  }

  #change(path: (string | number)[], value: unknown, isArrayInsertion: boolean): this {
    const text = this.#text || "{}\n";
    const indent = /^[ \t]+/m.exec(text)?.[0] ?? "  ";
    const formattingOptions = { insertSpaces: indent[0] === " ", tabSize: indent.length };
    try {
      this.#text = applyEdits(text, modify(text, path, value, { formattingOptions, isArrayInsertion }));
    } catch {
      throw usageError(`${this.file} has a plain value where ${path.join(".")} needs a section. Remove that first.`);
    }
    return this;
  }

  /** The keys as the file spells them. */
  #find(keys: readonly string[]): { path: string[]; value: unknown } {
    let value = parseJsonc(this.#text, this.file);
    const path = keys.map((key) => {
      const entry = Object.entries(isRecord(value) ? value : {}).find(([spelt]) =>
        spelt.toLowerCase() === key.toLowerCase()
      );
      value = entry?.[1];
      return entry?.[0] ?? key;
    });
    return { path, value };
  }
}
