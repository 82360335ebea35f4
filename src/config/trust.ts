import { writeAtomically } from "../platform/files.ts";
import { whileLocked } from "../platform/lock.ts";
import { realPath } from "../platform/paths.ts";
import { tryOrUndefined } from "../util/attempt.ts";
import { isRecord, parseJson } from "../util/validate.ts";
import type { Settings } from "./schema.ts";

type SandboxSetting = Settings["sandbox"];

export interface SplitSettings {
  /** These apply without confirmation. */
  harmless: Settings;
  /** These are shown to the user for confirmation. */
  guarded: Settings;
  /** The keys of `guarded` that do more than restrict. */
  needTrust: string[];
}

/** Splits a project's settings into those that are safe to apply and those that need confirmation. */
export function splitByTrust(settings: Settings): SplitSettings {
  const { $schema: _, agent, session, theme, effort, ...rest } = settings;
  const { allowRules = [], ...otherSecurity } = settings.security ?? {};
  const denies = allowRules.filter((rule) => typeof rule === "string" && /^\s*deny\b/i.test(rule));
  const onlyRestricts: Record<string, boolean> = {
    security: denies.length === allowRules.length && Object.keys(otherSecurity).length === 0,
    sandbox: onlyRestrictsSandbox(settings.sandbox),
  };
  // Effort tiers name models, and a remote model would send prompts off this machine.
  const guarded = effort?.tiers ? { ...rest, effort: { tiers: effort.tiers } } : rest;
  return {
    harmless: { agent, session, theme, effort: { default: effort?.default }, security: { allowRules: denies } },
    guarded,
    needTrust: Object.keys(guarded).filter((key) => !onlyRestricts[key]),
  };
}

export function enablesSandbox(setting: Settings["sandbox"]): boolean {
  return typeof setting === "object" ? setting.enabled !== false : setting === true;
}

function onlyRestrictsSandbox(setting: SandboxSetting): boolean {
  const { network, writable = [], autoAllow } = typeof setting === "object" ? setting : {};
  return enablesSandbox(setting) && network !== "allow" && writable.length === 0 && !autoAllow;
}

/** Applies only those parts of `requested` that make the sandbox stricter. */
export function tightenSandbox(own: SandboxSetting, requested: SandboxSetting): SandboxSetting {
  const isOffline = typeof requested === "object" && requested.network === "deny";
  if (!enablesSandbox(requested) && !isOffline) return own;
  const tightened = { ...typeof own === "object" && own, enabled: enablesSandbox(own) || enablesSandbox(requested) };
  // Enabling the sandbox must not activate an `autoAllow` that the user set while it was off.
  if (!enablesSandbox(own) && enablesSandbox(requested)) tightened.autoAllow = false;
  return isOffline ? { ...tightened, network: "deny" } : tightened;
}

/**
 * Stores the exact settings that the user confirmed, so that any change needs a new confirmation. `key` is the project
 * path for `.kolk/settings.json`, and the file path for any other file.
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

  confirmed(): unknown[] {
    return Object.values(this.#read());
  }

  /** A missing or corrupt file trusts nothing, so at worst the user is asked again. */
  #read(): Record<string, unknown> {
    const json = tryOrUndefined(() => parseJson(Deno.readTextFileSync(this.file)));
    return isRecord(json) ? json : {};
  }
}
