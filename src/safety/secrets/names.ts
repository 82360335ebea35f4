/**
 * What a name promises of its value. A `password` can be any word. A `token` is made by a machine, but lexers and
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
/** Names of something about a secret, and of keys that open nothing. */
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

/** The parts of `snake_case`, `camelCase` and the like, in lower case. */
export function wordsOf(text: string): string[] {
  return text.match(/[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+/g)?.map((word) => word.toLowerCase()) ?? [];
}
