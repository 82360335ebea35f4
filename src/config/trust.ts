import { writeAtomically } from "../platform/files.ts";
import { whileLocked } from "../platform/lock.ts";
import { realPath } from "../platform/paths.ts";
import { probe } from "../platform/probe.ts";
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

/**
 * Remembers the very things that the user confirmed, so that any change asks again. The `key` is the project for
 * its `.kolk/settings.json`, and the file for any other.
 */
export class TrustStore {
  constructor(private readonly file: string) {}

  trusts(key: string, guarded: object): boolean {
    return JSON.stringify(this.#read()[key]) === JSON.stringify(guarded);
  }

  confirm(key: string, guarded: object): Promise<void> {
    return whileLocked(this.file, () => {
      writeAtomically(realPath(this.file), JSON.stringify({ ...this.#read(), [key]: guarded }, null, 2), 0o600);
    });
  }

  /** All that was confirmed, for any key. */
  confirmed(): unknown[] {
    return Object.values(this.#read());
  }

  /** A missing or damaged file trusts nothing, which costs only a question. */
  #read(): Record<string, unknown> {
    const json = probe(() => parseJson(Deno.readTextFileSync(this.file)));
    return isRecord(json) ? json : {};
  }
}
