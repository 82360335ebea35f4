import { type NameKind, wordsOf } from "./names.ts";
import { isHexadecimal, isPlaceholder, looksRandom } from "./values.ts";

/** One line's `lead name sign value rest`. The lead and the rest are only the nearest characters. */
export interface Assignment {
  lead: string;
  name: string;
  kind: NameKind;
  sign: string;
  /** Written as `UPPER_CASE=value`, where a bare word is no variable. */
  inShell: boolean;
  quoted: boolean;
  value: string;
  rest: string;
}

const SHORTEST = { password: 4, token: 8, hint: 16 };

const TELLING_WORD = /pass|pwd|secret|token|key|cred|auth/i;
/** A name or a member of one, with the operators that may stand before and after it. */
const IDENTIFIER = /^[!&*@:$-]{0,2}[A-Za-z_][\w$]*(?:(?:\??\.|->|::)[#$]?[A-Za-z_][\w$]*)*[!?:]?$/;
/** A call, an index, a generic type, a collection, a regular expression or a block of YAML. */
const EXPRESSION = /^[!&*@+~-]{0,2}[A-Za-z_$][\w$.:?>#-]*!?[([{]|^[([{/|\\<>]|^[\w$.]+(?:\|\||&&|\?\?|[!=]==?\w)/;
/** A list of rules for a form's field, or the way to find that field in a page. */
const RULE_OR_SELECTOR =
  /^[a-z_]{3,}(?::[\w,]+)?(?:\|[a-z_]{3,}(?::[\w,]+)?)+$|^[#.][a-z]+(?:[-_][a-z]+|[A-Z][a-z]+)*$/;
const LINE_END = /^\s*(?:$|#|\\n|\\r)/;

/** Whether the value is a secret, and not code or prose about one. In doubt it is not: a false mask breaks edits. */
export function isSecret(assignment: Assignment): boolean {
  const { kind, value, inShell, quoted, rest } = assignment;
  if (value.length < SHORTEST[kind] || isPlaceholder(value) || rest.startsWith(" hidden]")) return false;
  if (!quoted && !isLiteral(assignment)) return false;
  if (kind === "hint") return isRandomKey(assignment);
  if (quoted && isBetweenStrings(value)) return false;
  if (RULE_OR_SELECTOR.test(value)) return false;
  if (looksRandom(value)) return true;
  // Constants that hold the name of a variable or of a field.
  if (/^[A-Z]+(?:_[A-Z\d]+)+$/.test(value) || wordsOf(assignment.name).join().endsWith(wordsOf(value).join())) {
    return false;
  }
  if (inShell) return true;
  if (/\s/.test(value)) return kind === "password" && isPassphrase(value);
  if (kind === "token") return /^[\w.~+/=:-]+$/.test(value) && /[a-z].*\d{3}|\d{3}.*[a-z]|[a-z\d]{24}/.test(value);
  return !isLabel(value);
}

/** Words for a user, such as `Passwort`, or the name of a field, such as `reset_password`. */
function isLabel(value: string): boolean {
  if (!/^[\p{L}_.:/-]+$/u.test(value)) return false;
  return TELLING_WORD.test(value) && wordsOf(value).length > 1 || /[^ -~]|^[A-Z][a-z]+:?$/.test(value);
}

/** A bare value may be a setting's text, or code. */
function isLiteral({ lead, name, kind, sign, inShell, value, rest }: Assignment): boolean {
  if (sign === ">") return rest.startsWith("</");
  const random = looksRandom(value);
  // Generated passwords have brackets too, but code would close them, or go on in the next line.
  const endsLikeCode = /[)\]}>([{,]$|^[\w$.]+\.[a-z]+[([]/.test(value) || !LINE_END.test(rest);
  if (EXPRESSION.test(value) && (random ? endsLikeCode && !inShell : endsLikeCode || !inShell)) return false;
  if (/^(?:0x[\da-f]{1,8}u?l?|-?\d{1,5})$/i.test(value) && (kind !== "password" || !inShell)) return false;
  const identifier = IDENTIFIER.test(value);
  if (identifier && (/^[,)]/.test(rest) && !random || /^(?:process|os|self|this|env|settings|config)\./.test(value))) {
    return false;
  }
  if (inShell) return true;
  // PHP and Perl quote their strings.
  if (lead.endsWith("$")) return false;
  // After a flag, a plain word is as likely the start of its help text.
  if (name.startsWith("--")) return sign === "=" || !/^-|^[A-Za-z_]+[.,:]?$/.test(value) || /^ +--/.test(rest);
  if (sign === "=" && /[?&;]$/.test(lead) && !/[.(]/.test(value)) return true;
  if (random && !(identifier && (/^[a-z_]+\./i.test(value) || TELLING_WORD.test(value)))) return true;
  if (!identifier) return LINE_END.test(rest) || sign === "=";

  const standsAlone = LINE_END.test(rest) && !/[A-Za-z,(*#/] $/.test(lead.replace(/export $/, ""));
  if (kind !== "password" || !standsAlone || /^[&*@:$]|[.:]|->/.test(value) || /^(?:self|this)\./.test(name)) {
    return false;
  }
  if (/\d/.test(value)) return value.length >= 6 && !/^(?:Uint|Int|pass(?:word)?\d$|secret\d$)/.test(value);
  return /^[a-z]+$/.test(value) && (sign.trim() === ":" ? value.length >= 6 : value.length >= 9) &&
    !/^(?:new|old|raw|user|db)?(?:pass(?:word|wd|phrase)|secret)$/.test(value);
}

/** `key` also names entries of maps and caches, whose values are often hashes. */
function isRandomKey({ name, value, inShell }: Assignment): boolean {
  if (!looksRandom(value) || !/^[\w+/=-]+$/.test(value)) return false;
  return inShell && name.includes("_") || !isHexadecimal(value) && /[A-Za-z\d]{16}/.test(value);
}

/** In `"token=" + token + "&"`, what seems to be quoted is the code between two strings. */
function isBetweenStrings(value: string): boolean {
  return /^\s|^[,)\]};](?:.*[\s,([{:=+])?$|^[,)\]};].*\s|^[+.%][\w$.()[\] ]+[+.(]$|^\.\w+\(/.test(value);
}

/** Several words, but no sentence for a user to read. */
function isPassphrase(value: string): boolean {
  return /^[a-z\d]+(?: [a-z\d]+){2,}$/.test(value) &&
    !TELLING_WORD.test(value) && !/\b(?:the|an?|is|to|of|for|not|must|be|de)\b/.test(value);
}
