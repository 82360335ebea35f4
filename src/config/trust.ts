import { writeAtomically } from "../platform/files.ts";
import { whileLocked } from "../platform/lock.ts";
import { realPath } from "../platform/paths.ts";
import { tryOrUndefined } from "../util/attempt.ts";
import { isRecord, parseJson } from "../util/validate.ts";
import type { Settings } from "./schema.ts";

type SandboxSetting = Settings["sandbox"];

export interface SplitSettings {
  /** In force without the user's confirmation. */
  harmless: Settings;
  /** What the user is shown, and confirms. */
  guarded: Settings;
  /** The keys of `guarded` that do more than restrict. */
  needTrust: string[];
}

/** Splits a project's settings into those that can do no harm and those that need the user's confirmation. */
export function splitByTrust(settings: Settings): SplitSettings {
  const { $schema: _, agent, session, theme, effort, ...rest } = settings;
  const { allowRules = [], ...otherSecurity } = settings.security ?? {};
  const denies = allowRules.filter((rule) => typeof rule === "string" && /^\s*deny\b/i.test(rule));
  const onlyRestricts: Record<string, boolean> = {
    security: denies.length === allowRules.length && Object.keys(otherSecurity).length === 0,
    sandbox: onlyRestrictsSandbox(settings.sandbox),
  };
  // The tier map names models, and a model can be one that leaves the machine.
  const guarded = effort?.tiers ? { ...rest, effort: { tiers: effort.tiers } } : rest;
  return {
    harmless: { agent, session, theme, effort: { default: effort?.default }, security: { allowRules: denies } },
    guarded,
    needTrust: Object.keys(guarded).filter((key) => !onlyRestricts[key]),
  };
}

/** Whether the settings turn the sandbox on. */
export function enablesSandbox(setting: Settings["sandbox"]): boolean {
  return typeof setting === "object" ? setting.enabled !== false : setting === true;
}

function onlyRestrictsSandbox(setting: SandboxSetting): boolean {
  const { network, writable = [], autoAllow } = typeof setting === "object" ? setting : {};
  return enablesSandbox(setting) && network !== "allow" && writable.length === 0 && !autoAllow;
}

/** `own` with those parts of `wish` that only restrict. */
export function tightenSandbox(own: SandboxSetting, requested: SandboxSetting): SandboxSetting {
  const isOffline = typeof requested === "object" && requested.network === "deny";
  if (!enablesSandbox(requested) && !isOffline) return own;
  const tightened = { ...typeof own === "object" && own, enabled: enablesSandbox(own) || enablesSandbox(requested) };
  // Turning the sandbox on must not also wake an `autoAllow` that was waiting for the user to do so.
  if (!enablesSandbox(own) && enablesSandbox(requested)) tightened.autoAllow = false;
  return isOffline ? { ...tightened, network: "deny" } : tightened;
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
    const json = tryOrUndefined(() => parseJson(Deno.readTextFileSync(this.file)));
    return isRecord(json) ? json : {};
  }
}
