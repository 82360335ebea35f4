import { wordsOf } from "./names.ts";

/** A value is judged by its start, so that the cost of a long one is bounded. */
export const JUDGED_LENGTH = 100;

const SHORTEST_RANDOM = 12;
/** Words of a language are longer than this on average, and the runs of one class in a random string shorter. */
const RANDOM_RUN = 3.2;

const STOCK_WORD =
  /^(?:true|false|null|nil|none|undefined|yes|no|on|off|empty|unset|required|optional|default|include|omit|same-origin|inherit|enabled|disabled|auto|always|never|read|write|latest|hidden|masked|str|string|text|bytes|int|integer|number|bool|boolean|any|unknown|object|value|pass|passwd|password|pwd|pw|secret|token|key|user|username|admin|root|guest|test|testing|postgres|mysql|foo|bar|baz|x-oauth-basic|anonymous@?)$/i;
const STAND_IN =
  /(?:^|[^a-z\d])(?:your|example|sample|dummy|fake|todo|tbd|insert|here$)|example(?:key)?$|placeholder|redacted|change[-_ ]?(?:me|this|it)|replace[-_ ]?(?:me|this|with)|x{4}|^x+$|\*{3}|•|\.{3}|…/i;
/** Variables, templates and formats, whole or as a part. */
const REFERENCE =
  /^\$+(?:[A-Z_][A-Z\d_]*(?![a-z])|[a-z_][A-Za-z_]*\d?(?!\w)|\d$|[({]|$)|[$#]\{[\w .]|\{\{|^\{[\w.[\]!:]*\}|\{\w*\}$|^%(?:\w+%|[(sdrqv{])|%s$|^<.*>$|^<[%?]|^__\w+__$|^@\w+@$|^(?:env|op|vault|file|arn|npm|workspace):/;
const PATH =
  /^(?:~|\.{1,2})\/|^[A-Z]:\\|^\/[a-z_.][a-z\d_.-]+(?:\/|$)|^\/[A-Z][a-z]+\/|^https?:\/\/|^[\w./-]+\.(?:pem|key|json|txt|ya?ml|p12|[jt]s|py|html)$/;
const VERSION = /^[~^<>=v ]*\d+\.[\dx*]+(?:$|\.[\dx*]|[ ,])|^[~^]\d+$/;

/** Whether the value only stands for a secret, or says where one is. */
export function isPlaceholder(value: string): boolean {
  // ASCII first, since the pattern for all letters is slow to make.
  const hasLetterOrDigit = /[a-z\d]/i.test(value) || /\p{L}/u.test(value);
  return !hasLetterOrDigit || STOCK_WORD.test(value) || STAND_IN.test(value) || REFERENCE.test(value) ||
    PATH.test(value) || VERSION.test(value) || value.includes(" hidden]");
}

/** A word such as `true` or `postgres`. */
export function isStockWord(value: string): boolean {
  return STOCK_WORD.test(value);
}

/** Text such as `your-key-here`, which asks to be replaced. */
export function isStandIn(value: string): boolean {
  return STAND_IN.test(value) || /^<.*>$/.test(value);
}

export function looksRandom(value: string): boolean {
  const start = value.slice(0, JUDGED_LENGTH);
  if (start.length < SHORTEST_RANDOM || /\s/.test(start)) return false;
  if (/^(?=.*\d)(?=.*[a-f])[\da-f]{16,}$/.test(start)) return true;
  const mixed = /\d/.test(start) ? /[a-z]/i.test(start) : /[a-z][A-Z]{2}/.test(start);
  const runs = mixed ? wordsOf(start) : [];
  return runs.length > 3 && runs.join("").length / runs.length < RANDOM_RUN;
}

/** A hash or a UUID. */
export function isHexadecimal(value: string): boolean {
  return /^(?:0x|sha\d+[:-])?[\da-f-]+$|^sha\d+-/i.test(value);
}
