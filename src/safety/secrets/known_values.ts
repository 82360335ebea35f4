import type { Environment } from "../../platform/environment.ts";
import { SECRET, type Span } from "./masks.ts";
import { kindOfName, wordsOf } from "./names.ts";
import { isPlaceholder, JUDGED_LENGTH, looksRandom } from "./values.ts";

export interface KnownValue {
  value: string;
  label: string;
}

/** Shorter values, such as the "none" that local servers take for a key, would match ordinary text. */
export const SHORTEST_KNOWN = 8;
const PLAIN_WORD = /^[A-Za-z][a-z]{0,11}$/;

/** The values of the `own` variables and of those that are named like credentials, as text may spell them. */
export function knownValues(env: Environment, own: readonly string[]): KnownValue[] {
  const others = Object.entries(env).filter(([name, value]) => !own.includes(name) && isCredential(name, value.trim()));
  return [...own.map((name) => [name, env[name] ?? ""] as const), ...others].flatMap(([name, value]) =>
    spellings(value.trim()).map((spelling) => ({ value: spelling, label: labelFor(name) }))
  );
}

export function findKnown(text: string, known: readonly KnownValue[]): Span[] {
  const spans: Span[] = [];
  for (const { value, label } of known) {
    for (let start = text.indexOf(value); start >= 0; start = text.indexOf(value, start + value.length)) {
      spans.push({ start, end: start + value.length, label });
    }
  }
  return spans;
}

function isCredential(name: string, value: string): boolean {
  const kind = /pass|pw|secret|token|key|cred|auth/i.test(name) ? kindOfName(name) : undefined;
  if (!kind || PLAIN_WORD.test(value) || isPlaceholder(value.slice(0, JUDGED_LENGTH))) return false;
  return kind !== "hint" || value.split("\n").some(looksRandom);
}

/** A mask never spans lines, so a value of several is known by its random parts. */
function spellings(value: string): string[] {
  if (value.length < SHORTEST_KNOWN) return [];
  if (value.includes("\n")) return value.split(/[\s"',]+|\\n/).filter(looksRandom);
  return [...new Set([value, JSON.stringify(value).slice(1, -1), encodeURIComponent(value.toWellFormed())])];
}

function labelFor(name: string): string {
  const label = /^[A-Z\d_]+$/.test(name) ? name : wordsOf(name).join("_").toUpperCase();
  return /^[A-Z_]\w{0,99}$/.test(label) ? label : SECRET;
}
