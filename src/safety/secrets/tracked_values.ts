// Decides which values of a secret file are also masked elsewhere. Masking `true` everywhere would garble source code.
import { findSecrets } from "../scrubber.ts";
import { type FileValue, randomParts, valuesIn } from "./file_values.ts";
import {
  isPlaceholder,
  isStockWord,
  JUDGED_LENGTH,
  kindOfName,
  looksRandom,
  namesCredential,
  wordsOf,
} from "./heuristics.ts";
import { escapedForms, type KnownValue } from "./known_values.ts";
import { SECRET } from "./masks.ts";
import type { SecretFormat } from "./secret_files.ts";

export interface TrackedValues {
  /** These are masked in any text. */
  everywhere: KnownValue[];
  /** Every value with its name. These are masked in the output of a call that names the file. */
  lines: KnownValue[];
}

const MIN_PASSWORD = 6;
/** Shorter words, such as `docker`, are in every project. */
const MIN_WORD = 8;
const MIN_UNNAMED = 8;
const SETTING_NAME =
  /\b(?:host|hostname|hosts|domain|origins?|url|uri|endpoint|registry|name|user|username|login|email|from|db|database|bucket|region|model|version|path|dir|file|module|class|image|tag|title|description|locale|lang|tz|format|options|opts|flags|scopes?|type|kind|size|limit|timeout|ttl|ms|bytes|max|level|driver|prefix)\b/;
const COMMON_VALUE =
  /^(?:\d{1,5}|dev(?:elopment)?|prod(?:uction)?|staging|local|debug|info|warn(?:ing)?|error|utf-?8|0\.0\.0\.0|(?:\w+:\/\/)?(?:localhost|127\.0\.0\.1)(?::\d+)?\/?)$/i;
/** Words and numbers with separators between them: a host, a path, a list, a model's name. */
const WORDY = /^(?:\p{L}+|[\p{L}\d]*(?:[ _.,:/@*+-][\p{L}\d]*)+)$/u;
const PASSPHRASE = /^(?=.{16})[a-z]{3,}\d?(?:[ -][a-z]{3,}\d?){2,}$/;

/** `published` are words that the project shows anyway, such as its name and the values of its example file. */
export function trackedValuesOf(text: string, format: SecretFormat, published: readonly string[]): TrackedValues {
  const values = valuesIn(text, format).map((found) => ({ ...found, value: text.slice(found.start, found.end) }));
  // A password that is also the user's or the database's name is all over the source.
  const ordinary = new Set([
    ...published,
    ...values.filter(({ name }) => namesSetting(name)).map(({ value }) => value),
  ]);
  const everywhere = values.flatMap(({ name, value }) => secretsIn(name, value))
    .filter((secret) => randomParts(secret).length || !ordinary.has(secret))
    .flatMap((secret) => [secret, secret.replace(/\\(.)/g, "$1")])
    .flatMap((secret) => escapedForms(secret).map((value) => ({ value, label: SECRET, isWord: !looksRandom(secret) })));
  const behindName = (lead: string, value: string): KnownValue => (
    { value: lead + value, lead: lead.length, label: SECRET, isWord: true }
  );
  const asWritten = ({ from, start, end }: FileValue): KnownValue =>
    behindName(text.slice(from, start), text.slice(start, end));
  // These are also masked in the form that `env` or a settings dump prints.
  const variables = values
    .filter(({ name, from, start }) => format === "env" && from < start && /^[A-Z]/.test(name))
    .filter(({ name, value }) => !published.includes(value) && (namesSecret(name) || !isCommon(value)))
    .flatMap((found) => [asWritten(found), behindName(`${found.name}=`, found.value)]);
  return { everywhere: [...everywhere, ...variables], lines: values.map(asWritten) };
}

function secretsIn(name: string, value: string): string[] {
  const inner = findSecrets(value).map(({ start, end }) => value.slice(start, end))
    .flatMap((part) => [part, percentDecoded(part)]).filter(isPassword);
  const random = randomParts(value);
  const isWhole = !value.includes("://") &&
    (random.length > 0 || (namesSecret(name) ? isPassword(value) : !namesSetting(name) && isUnusual(name, value)));
  return [...isWhole ? [value] : [], ...inner, ...random];
}

function namesSecret(name: string): boolean {
  return namesCredential(name) || /(?:^|[^a-z])(?:pin|pass|pwd?)$/i.test(name);
}

function namesSetting(name: string): boolean {
  return !kindOfName(name) && !namesSecret(name) &&
    SETTING_NAME.test(wordsOf(name).slice(-2).join(" ").replace(/^db /, ""));
}

function isCommon(value: string): boolean {
  return isStockWord(value) || COMMON_VALUE.test(value);
}

function isPassword(value: string): boolean {
  const isMeant = !isPlaceholder(value.slice(0, JUDGED_LENGTH)) || /^\$[a-z]+\d|^\$\d\w/.test(value);
  return value.length >= (/^[a-z]+$/i.test(value) ? MIN_WORD : MIN_PASSWORD) && !isCommon(value) && isMeant;
}

/** Whether a value with a neutral name could be a secret. */
function isUnusual(name: string, value: string): boolean {
  if (value.length < MIN_UNNAMED || !isPassword(value)) return false;
  if (/^\d+$/.test(value)) return !value.endsWith("000");
  if (/\s/.test(value)) return PASSPHRASE.test(value);
  const isKey = /(?:key|salt)$/i.test(name) && kindOfName(name) !== undefined && !/^\p{L}+$/u.test(value);
  return isKey || !WORDY.test(value) || PASSPHRASE.test(value) || /[a-z]{3}\d{3}|[a-z]\d+[a-z]+\d/i.test(value);
}

function percentDecoded(text: string): string {
  return text.replace(/%([2-7][\da-f])/gi, (_, code: string) => String.fromCharCode(parseInt(code, 16)));
}
