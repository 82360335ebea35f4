import type { Environment } from "../../platform/environment.ts";
import { isPlaceholder, JUDGED_LENGTH, kindOfName, looksRandom, wordsOf } from "./heuristics.ts";
import { SECRET, type Span } from "./masks.ts";

export interface KnownValue {
  value: string;
  label: string;
  /** The length of a prefix that only locates the secret and is not masked. */
  lead?: number;
  /** If set, the value is not matched inside a longer word. */
  isWord?: boolean;
}

const START_LENGTH = 3;
const START_KEYS = 16_384;

/** Shorter values, such as the "none" that local servers take for a key, would match ordinary text. */
export const MIN_KNOWN_LENGTH = 8;
const PLAIN_WORD = /^[A-Za-z][a-z]{0,11}$/;

/** Returns the values of the `own` variables and of those named like credentials, in each form that text may have. */
export function knownValues(env: Environment, own: readonly string[]): KnownValue[] {
  const others = Object.entries(env).filter(([name, value]) => !own.includes(name) && isCredential(name, value.trim()));
  return [...own.map((name) => [name, env[name] ?? ""] as const), ...others].flatMap(([name, value]) =>
    spellings(value.trim()).map((spelling) => ({ value: spelling, label: labelFor(name) }))
  );
}

/** Finds any number of values in one pass over a text. */
export class KnownValues {
  readonly #byStart = new Map<number, KnownValue[]>();
  /** A bitmap of the keys of `#byStart`, which is several times faster to check than the map. */
  #starts: Uint8Array | undefined;

  constructor(values: readonly KnownValue[] = []) {
    values.forEach((value) => this.add(value));
  }

  add(known: KnownValue): void {
    if (known.value.length < START_LENGTH) return;
    const key = startKey(known.value, 0);
    const others = this.#byStart.get(key) ?? [];
    if (!others.some(({ value }) => value === known.value)) this.#byStart.set(key, [...others, known]);
    (this.#starts ??= new Uint8Array(START_KEYS))[key] = 1;
  }

  find(text: string): Span[] {
    const spans: Span[] = [];
    const starts = this.#starts;
    for (let at = 0; starts && at + START_LENGTH <= text.length; at++) {
      const key = startKey(text, at);
      if (!starts[key]) continue;
      for (const { value, label, lead = 0, isWord } of this.#byStart.get(key) ?? []) {
        const end = at + value.length;
        if (text.startsWith(value, at) && (!isWord || standsAlone(text, at, end))) {
          spans.push({ start: at + lead, end, label });
        }
      }
    }
    return spans;
  }
}

function startKey(text: string, at: number): number {
  return (text.charCodeAt(at) * 1681 + text.charCodeAt(at + 1) * 41 + text.charCodeAt(at + 2)) % START_KEYS;
}

/** An escape such as `\n` or `%3D` also ends the word before, and so does the `-p` of `mysql -p`. */
function standsAlone(text: string, start: number, end: number): boolean {
  return /(?:^|\W|\\[nrt]|%[\dA-F]{2}| -p)$/.test(text.slice(Math.max(0, start - 3), start)) &&
    !/\w/.test(text.charAt(end));
}

function isCredential(name: string, value: string): boolean {
  const kind = /pass|pw|secret|token|key|cred|auth/i.test(name) ? kindOfName(name) : undefined;
  if (!kind || PLAIN_WORD.test(value) || isPlaceholder(value.slice(0, JUDGED_LENGTH))) return false;
  return kind !== "hint" || value.split("\n").some(looksRandom);
}

/** A mask never spans lines, so a multi-line value is recognised by its random parts. */
function spellings(value: string): string[] {
  if (value.length < MIN_KNOWN_LENGTH) return [];
  if (value.includes("\n")) return value.split(/[\s"',]+|\\n/).filter(looksRandom);
  return escapedForms(value);
}

/** Returns the value in plain, JSON-escaped and URL-encoded form. */
export function escapedForms(value: string): string[] {
  return [...new Set([value, JSON.stringify(value).slice(1, -1), encodeURIComponent(value.toWellFormed())])];
}

function labelFor(name: string): string {
  const label = /^[A-Z\d_]+$/.test(name) ? name : wordsOf(name).join("_").toUpperCase();
  return /^[A-Z_]\w{0,99}$/.test(label) ? label : SECRET;
}
