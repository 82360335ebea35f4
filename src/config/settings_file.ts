import { fileError, statIfExists } from "../platform/files.ts";
import { usageError } from "../protocol/errors.ts";
import { isRecord, parseJson, validate } from "../util/validate.ts";
import type { Settings } from "./schema.ts";

const MAX_BYTES = 1_000_000;
/** Earlier releases accepted anything under these keys, so a bad value is a warning rather than an error. */
const LENIENT = ["endpoints", "ladders", "continuity"];

/** Reads and validates a settings file. A missing file counts as empty. */
export async function readSettings(file: string, warn: (message: string) => void): Promise<Settings> {
  const json = await readJsonFile(file);
  return json === undefined ? {} : await checkSettings(json, file, warn);
}

/** Accepts comments and trailing commas. Returns undefined if the file is missing. */
export async function readJsonFile(file: string, maxBytes = MAX_BYTES): Promise<unknown> {
  const text = readSmallFile(file, maxBytes);
  return text === undefined ? undefined : parseJson(text) ?? (await import("./jsonc.ts")).parseJsonc(text, file);
}

export async function checkSettings(json: unknown, file: string, warn: (message: string) => void): Promise<Settings> {
  const [{ settingsSchema }, { normalizeKeys }] = await Promise.all([import("./schema.ts"), import("./normalize.ts")]);
  const normalized = normalizeKeys(
    settingsSchema,
    withEffortSection(json),
    (key) => warn(`${file}: "${key}" is not a setting and is ignored. Check its spelling.`),
  );
  const endpoints = isRecord(normalized) ? normalized.endpoints : undefined;
  for (const name of endpoints ? (await import("./normalize.ts")).dropPastedKeys(endpoints) : []) {
    warn(
      `${file}: endpoints.${name}.apiKeyEnv must be a variable name, such as GPU_KEY. The value looks like a key ` +
        `and is ignored. Keep keys out of this file: /key ${name} stores one.`,
    );
  }
  for (const key of LENIENT) {
    const problem = isRecord(normalized) ? validate(settingsSchema, { [key]: normalized[key] }).problem : undefined;
    if (!isRecord(normalized) || problem === undefined) continue;
    warn(`${file}: ${problem}, so "${key}" is ignored. Fix the value.`);
    delete normalized[key];
  }
  const checked = validate(settingsSchema, normalized);
  if (checked.problem !== undefined) throw usageError(`${file}: ${checked.problem}. Fix or remove that key.`);
  return checked.value;
}

function withEffortSection(json: unknown): unknown {
  if (!isRecord(json)) return json;
  return Object.fromEntries(
    Object.entries(json).map(([key, value]) =>
      key.toLowerCase() === "effort" && typeof value === "string" ? [key, { default: value }] : [key, value]
    ),
  );
}

function readSmallFile(file: string, maxBytes: number): string | undefined {
  try {
    const info = statIfExists(file);
    if (!info) return undefined;
    if (!info.isFile || info.size > maxBytes) {
      throw usageError(`${file} is not a regular file of at most ${maxBytes / 1e6} MB. Replace or remove it.`);
    }
    return new TextDecoder().decode(Deno.readFileSync(file));
  } catch (error) {
    throw usageError(fileError(`read ${file}`, error).message);
  }
}

/** `over` wins key by key; lists are replaced whole. */
export function mergeSettings(under: Settings, over: Settings): Settings {
  return mergeValues(under, over) as Settings;
}

function mergeValues(under: unknown, over: unknown): unknown {
  if (!isRecord(under) || !isRecord(over)) return over ?? under;
  const keys = new Set([...Object.keys(under), ...Object.keys(over)]);
  return Object.fromEntries([...keys].map((key) => [key, mergeValues(under[key], over[key])]));
}
