import { fileError, writeAtomically } from "../platform/files.ts";
import { realPath } from "../platform/paths.ts";
import { isRecord, parseJson } from "../protocol/validate.ts";
import type { Settings } from "./schema.ts";

/** Splits a project's settings into those that can do no harm and those that need the user's confirmation. */
export function splitByHarm(settings: Settings): { harmless: Settings; guarded: Settings } {
  const { $schema: _, agent, session, theme, effort, ...guarded } = settings;
  return {
    harmless: { agent, session, theme, effort: { default: effort?.default } },
    // The tier map names models, and a model can be one that leaves the machine.
    guarded: effort?.tiers ? { ...guarded, effort: { tiers: effort.tiers } } : guarded,
  };
}

/** Remembers, per project, the very settings that the user confirmed, so that any change asks again. */
export class TrustStore {
  constructor(private readonly file: string) {}

  trusts(project: string, guarded: Settings): boolean {
    return JSON.stringify(this.#read()[project]) === JSON.stringify(guarded);
  }

  confirm(project: string, guarded: Settings): void {
    try {
      writeAtomically(realPath(this.file), JSON.stringify({ ...this.#read(), [project]: guarded }, null, 2), 0o600);
    } catch (error) {
      throw fileError(`write ${this.file}`, error);
    }
  }

  /** A missing or damaged file trusts nothing, which costs only a question. */
  #read(): Record<string, unknown> {
    try {
      const json = parseJson(Deno.readTextFileSync(this.file));
      return isRecord(json) ? json : {};
    } catch {
      return {};
    }
  }
}
