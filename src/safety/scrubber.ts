import type { Environment } from "../platform/environment.ts";
import { stripEscapes } from "../util/text.ts";
import { isRecord } from "../util/validate.ts";
import { findAssigned } from "./secrets/assignments.ts";
import { findQuotedValues, openDiff, valuesIn } from "./secrets/file_values.ts";
import type { KeyHandle } from "./secrets/key_handle.ts";
import { KnownValues, knownValues } from "./secrets/known_values.ts";
import { applyMasks, type Span } from "./secrets/masks.ts";
import { findPrivateKeys, openKey } from "./secrets/private_keys.ts";
import { type SecretFormat, secretFormatOf } from "./secrets/secret_files.ts";
import { findByPattern, findManifestValues } from "./secrets/token_patterns.ts";

/** kolk's own secrets. Commands do not inherit them, and no tool result shows their values. */
export const OWN_SECRETS = ["KOLK_API_KEY", "KOLK_TOKEN"];

/** A mask can uncover a neighbour, as when two tokens touch. The bound keeps the time linear. */
const MAX_PASSES = 4;

/**
 * Masks the secrets in a text. The number of lines is preserved, and lines without a secret are unchanged. `file` is
 * the path that the text comes from: in a secret file, every value is masked.
 */
export type Scrub = (text: string, file?: string) => string;

type FindSecrets = (text: string, file?: string) => Span[];

/** Finds the secrets that can be recognised from the text alone: by pattern, by name, or by the file that is quoted. */
export function findSecrets(text: string, format?: SecretFormat): Span[] {
  const values = format ? valuesIn(text, format) : findQuotedValues(text);
  return [
    ...findPrivateKeys(text),
    ...findByPattern(text),
    ...findAssigned(text),
    ...findManifestValues(text),
    ...values,
  ];
}

/** `keys` are the keys that kolk is using. The array may grow later. */
export function scrubberFor(
  env: Environment,
  keys: readonly KeyHandle[] = [],
  find: FindSecrets = (text, file) => findSecrets(text, file ? secretFormatOf(file) : undefined),
): Scrub {
  let known: KnownValues | undefined;
  const scrubPlain: Scrub = (text, file) => {
    known ??= new KnownValues(knownValues(env, OWN_SECRETS));
    for (const key of keys) text = key.maskIn(text);
    for (let pass = 0; pass < MAX_PASSES; pass++) {
      const masked = applyMasks(text, [...known.find(text), ...find(text, file)]);
      if (masked === text) break;
      text = masked;
    }
    return text;
  };
  return (text, file) => {
    const scrub = (part: string): string => scrubPlain(part, file);
    return scrub(text.includes("\x1b") ? scrubColoured(text, scrub) : text);
  };
}

export function scrubberForFile(scrub: Scrub, file: string): Scrub {
  return (text) => scrub(text, file);
}

/** Fields that are not prose: a mask would break an image, or the link between a call and its result. */
const OPAQUE_FIELDS = new Set(["base64", "id", "callId", "role", "kind", "status"]);

/** Scrubs JSON data string by string, since JSON's escapes would hide a secret's shape, and a mask could break it. */
export function scrubStrings<T>(data: T, scrub: Scrub): T {
  if (typeof data === "string") return scrub(data) as T;
  if (Array.isArray(data)) return data.map((item) => scrubStrings(item, scrub)) as T;
  if (!isRecord(data)) return data;
  return Object.fromEntries(
    Object.entries(data).map(([key, value]) => [key, OPAQUE_FIELDS.has(key) ? value : scrubStrings(value, scrub)]),
  ) as T;
}

/** A colour code can start in the middle of a secret, so a line with a secret loses its colours. */
function scrubColoured(text: string, scrub: Scrub): string {
  const plain = stripEscapes(text);
  const [before, after] = [plain.split("\n"), scrub(plain).split("\n")];
  return text.split("\n").map((line, index) => before[index] === after[index] ? line : after[index]).join("\n");
}

/** Scrubs text that arrives a few whole lines at a time. Its only state is an unfinished private key or diff. */
export class LineScrubber {
  #context = "";

  constructor(private readonly scrub: Scrub) {}

  take(lines: readonly string[]): string[] {
    if (!lines.length) return [];
    const text = this.#context + lines.join("\n");
    const masked = this.scrub(text);
    this.#context = openDiff(masked) + openKey(`${masked}\n`);
    return masked.split("\n").slice(-lines.length);
  }

  /** Updates the state for lines that will not be shown, without the cost of scrubbing them. */
  skip(lines: readonly string[]): void {
    if (!lines.length) return;
    const text = this.#context + lines.join("\n");
    this.#context = openDiff(text) + openKey(`${text}\n`);
  }
}
