/** Only the start of a value is examined, which bounds the cost. */
export const JUDGED_LENGTH = 100;

const MIN_RANDOM = 12;
/** Real words are longer than this on average, and runs of one character class in a random string are shorter. */
const RANDOM_RUN = 3.2;

const STOCK_WORD =
  /^(?:true|false|null|nil|none|undefined|yes|no|on|off|empty|unset|required|optional|default|include|omit|same-origin|inherit|enabled|disabled|auto|always|never|read|write|latest|hidden|masked|str|string|text|bytes|int|integer|number|bool|boolean|any|unknown|object|value|pass|passwd|password|pwd|pw|secret|token|key|user|username|admin|root|guest|test|testing|postgres|mysql|foo|bar|baz|x-oauth-basic|anonymous@?)$/i;
const FILLER =
  /(?:^|[^a-z\d])(?:your|example|sample|dummy|fake|todo|tbd|insert|here$)|example(?:key)?$|placeholder|redacted|change[-_ ]?(?:me|this|it)|replace[-_ ]?(?:me|this|with)|x{4}|^x+$|\*{3}|•|\.{3}|…/i;
/** Matches variables, templates and format strings, as the whole value or part of it. */
const REFERENCE =
  /^\$+(?:[A-Z_][A-Z\d_]*(?![a-z])|[a-z_][A-Za-z_]*\d?(?!\w)|\d$|[({]|$)|[$#]\{[\w .]|\{\{|^\{[\w.[\]!:]*\}|\{\w*\}$|^%(?:\w+%|[(sdrqv{])|%s$|^<.*>$|^<[%?]|^__\w+__$|^@\w+@$|^(?:env|op|vault|file|arn|npm|workspace):/;
const PATH =
  /^(?:~|\.{1,2})\/|^[A-Z]:\\|^\/[a-z_.][a-z\d_.-]+(?:\/|$)|^\/[A-Z][a-z]+\/|^https?:\/\/|^[\w./-]+\.(?:pem|key|json|txt|ya?ml|p12|[jt]s|py|html)$/;
const VERSION = /^[~^<>=v ]*\d+\.[\dx*]+(?:$|\.[\dx*]|[ ,])|^[~^]\d+$/;

/** Whether the value only stands for a secret, or says where one is. */
export function isPlaceholder(value: string): boolean {
  // ASCII is tested first, because the Unicode pattern is slow to compile.
  const hasLetterOrDigit = /[a-z\d]/i.test(value) || /\p{L}/u.test(value);
  return !hasLetterOrDigit || STOCK_WORD.test(value) || FILLER.test(value) || REFERENCE.test(value) ||
    PATH.test(value) || VERSION.test(value) || value.includes(" hidden]");
}

/** A word such as `true` or `postgres`. */
export function isStockWord(value: string): boolean {
  return STOCK_WORD.test(value);
}

/** Text such as `your-key-here`, which asks to be replaced. */
export function isFiller(value: string): boolean {
  return FILLER.test(value) || /^<.*>$/.test(value);
}

export function looksRandom(value: string): boolean {
  const start = value.slice(0, JUDGED_LENGTH);
  if (start.length < MIN_RANDOM || /\s/.test(start)) return false;
  if (/^(?=.*\d)(?=.*[a-f])[\da-f]{16,}$/.test(start)) return true;
  const mixed = /\d/.test(start) ? /[a-z]/i.test(start) : /[a-z][A-Z]{2}/.test(start);
  const runs = mixed ? wordsOf(start) : [];
  return runs.length > 3 && runs.join("").length / runs.length < RANDOM_RUN;
}

/** A hash or a UUID. */
export function isHexadecimal(value: string): boolean {
  return /^(?:0x|sha\d+[:-])?[\da-f-]+$|^sha\d+-/i.test(value);
}

/**
 * What a name implies about its value. A `password` can be any word. A `token` is machine-generated, but lexers and
 * dictionaries use the same names. A `hint` counts only for a value that looks random.
 */
export type NameKind = "password" | "token" | "hint";

/** The stage or the encoding, as in `API_KEY_PROD` and `SECRET_KEY_BASE`. */
const VARIANT =
  /(?: (?:\d+|v|prod|production|dev|staging|test|live|local|old|new|base|b|hex|value|plain|primary|data))+$/;
const PASSWORD = /(?:pass(?:word|wd|phrase|code)|secret|secret ?key|\w (?:pass|pw|pwd)|^(?:db|pg|ssh|require)pass)$/;
const TOKEN =
  /(?:token|(?:api|access|private|auth|signing|encryption|master|account|app|client|license|subscription) ?key|\w (?:credentials?|auth))$/;
const HINT = /(?:password|secret|token|api ?key|\bkey$|\bsalt$|^(?:pass|pwd|auth|credentials?)$)/;
/** These match names of metadata about a secret, and of keys that grant no access. */
const ABOUT =
  /\b(?:ids?|file|path|dir|url|uri|name|type|hash|sha|digest|checksum|fingerprint|address|arn|regex|re|pattern|chars|prefix|format|header|field|label|env|var|command|cmd)$/;
const NO_SECRET =
  /\b(?:public|pub|publishable|site|cache|gpg|idempotency|partition|sort|foreign|primary|page|continuation|pagination|starting|next|forward|backward|sequence|request|change|update|lock|old) ?(?:key|token|pwd)$|\b(?:first|second|last|one|single|multi|render|by|low|high|should|tests?) pass$|\bexisting secret$/;

export function kindOfName(name: string): NameKind | undefined {
  const words = wordsOf(name).join(" ").replace(VARIANT, "");
  if (ABOUT.test(words) || NO_SECRET.test(words)) return undefined;
  return PASSWORD.test(words) ? "password" : TOKEN.test(words) ? "token" : HINT.test(words) ? "hint" : undefined;
}

export function namesCredential(name: string): boolean {
  return ["password", "token"].includes(kindOfName(name) ?? "");
}

/** Splits `snake_case`, `camelCase` and the like into lower-case words. */
export function wordsOf(text: string): string[] {
  return text.match(/[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+/g)?.map((word) => word.toLowerCase()) ?? [];
}
