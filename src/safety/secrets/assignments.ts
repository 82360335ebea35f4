import {
  isHexadecimal,
  isPlaceholder,
  JUDGED_LENGTH,
  kindOfName,
  looksRandom,
  type NameKind,
  wordsOf,
} from "./heuristics.ts";
import { SECRET, type Span } from "./masks.ts";

/** Matches the end of a secret-like name and the separator before its value. Every repetition is bounded. */
const NAME_AND_SIGN =
  /((?:pass|pw|secret|token|key|credential|auth|salt)[\w-]{0,40})(\\?["'`]\]?)?( value=(?=["'])|(?:: ?&?[\w.]{1,20}(?: \| \w{1,9})? | string )= ?(?=["'])| ?(?:\|\||\?\?) ?(?=["'])|:-|\r?\n[\d\t +-]{1,40}value: |[ \t]{0,40}(?::=|=>|\?=|=(?!=)|:(?!:))[ \t]{0,40}|, ?(?=["'])|>| (?![=:]))/gi;
const NAME_CHARACTER = /[\w.-]/;
const MAX_NAME_LENGTH = 80;
const LEAD_LENGTH = 12;

/** The quote may have a prefix, as in Python's `b"…"`, or be escaped, as inside a JSON string. */
const OPENING_QUOTE = /^[bru@]?(\\?["'`])/;
const SHELL_WORD_END = /[\s"'`\0]|\\[nr"]|[;&,](?=[\s"'`]|$|(?:[A-Z_]{2,40}|[A-Z]?[a-z_-]{2,40})=)|&&(?=\s)/g;
const WORD_END = /[\s"'`\0<]|\\[nr"]|[;&,](?=\s|$|[\w.-]{1,40}[=:])|[)}\]]{1,4}[,;:]?(?=[\s"'`]|$)/g;

/** Finds values assigned to names such as `DB_PASSWORD` and `apiKey` in settings, code, flags and queries. */
export function findAssigned(text: string): Span[] {
  const spans: Span[] = [];
  NAME_AND_SIGN.lastIndex = 0;
  for (let match = NAME_AND_SIGN.exec(text); match; match = NAME_AND_SIGN.exec(text)) {
    const span = secretAfter(text, match);
    if (!span) continue;
    spans.push(span);
    NAME_AND_SIGN.lastIndex = span.end;
  }
  return spans;
}

function secretAfter(text: string, match: RegExpExecArray): Span | undefined {
  const { 0: whole, 1: nameEnd = "", 2: nameQuote, 3: sign = "", index } = match;
  let first = index;
  while (first > index - MAX_NAME_LENGTH && NAME_CHARACTER.test(text.charAt(first - 1))) first--;
  const name = text.slice(first, index) + nameEnd;
  const near = text.slice(Math.max(0, first - LEAD_LENGTH), first);
  const lead = near.slice(near.lastIndexOf("\n") + 1);
  if (!assigns(lead, name, sign, nameQuote !== undefined)) return undefined;
  const kind = kindOfName(name);
  if (!kind) return undefined;

  const at = index + whole.length;
  const [opening = "", quote = ""] = OPENING_QUOTE.exec(text.slice(at, at + 3)) ?? [];
  const start = at + opening.length;
  const [ahead = ""] = text.slice(start, start + JUDGED_LENGTH).split("\n", 1);
  const inShell = sign === "=" && /(?:^|[.-])[A-Z\d_]+$/.test(name) || sign === " " && lead.endsWith("ENV ");
  const endIn = (line: string, from: number): number =>
    quote ? closingQuote(line, from, quote) : wordEnd(line, from, inShell ? SHELL_WORD_END : WORD_END);
  const length = endIn(ahead, 0);
  const [value, rest] = [ahead.slice(0, length), ahead.slice(length)];
  const assignment: Assignment = {
    lead,
    name,
    kind,
    sign,
    inShell: inShell || isDefault(lead, sign),
    quoted: quote !== "",
    value,
    rest,
  };
  return isSecret(assignment) ? { start, end: endIn(text, start), label: SECRET } : undefined;
}

/** A space, a comma and `>` assign a value only in a few forms, and a colon has other uses too. */
function assigns(lead: string, name: string, sign: string, nameIsQuoted: boolean): boolean {
  if (sign === " ") return !nameIsQuoted && (/^--[a-z]/.test(name) || /(?:ENV|setenv|#define) $/.test(lead));
  if (sign === " value=") return /(?:key|name)=["']$/.test(lead);
  if (isDefault(lead, sign)) return true;
  if (sign.includes("\n")) return /name: ["']?$/.test(lead);
  if (sign === ">") return lead.endsWith("<");
  if (sign.startsWith(",")) return nameIsQuoted && /\(["']$/.test(lead) && /^[A-Z\d_]+$|^[Xx]-/.test(name);
  // This is part of a longer name, as in `arn:aws:secret:name` or `Auth::Token`.
  if (lead.endsWith("::") || lead.endsWith(":") && sign === ":" && !nameIsQuoted) return false;
  return !/(?:\? |case )["']?$|\$\{?$/.test(lead) || (lead.endsWith("$") && sign.includes("="));
}

/** Matches a shell default, as in `${DB_PASSWORD:-value}`. */
function isDefault(lead: string, sign: string): boolean {
  return sign === ":-" && lead.endsWith("${");
}

function wordEnd(text: string, from: number, end: RegExp): number {
  end.lastIndex = from;
  return end.exec(text)?.index ?? text.length;
}

/** A string that is not closed ends with its line. */
function closingQuote(text: string, from: number, quote: string): number {
  let at = from;
  while (!endsLine(text, at) && !text.startsWith(quote, at)) at += text[at] === "\\" && !endsLine(text, at + 1) ? 2 : 1;
  return at;
}

function endsLine(text: string, at: number): boolean {
  return at >= text.length || text[at] === "\n" || text[at] === "\r";
}

/** A line split into `lead name sign value rest`. `lead` and `rest` hold only the nearest characters. */
interface Assignment {
  lead: string;
  name: string;
  kind: NameKind;
  sign: string;
  /** The form is `UPPER_CASE=value`, in which a bare word is a literal. */
  inShell: boolean;
  quoted: boolean;
  value: string;
  rest: string;
}

const MIN_LENGTH = { password: 4, token: 8, hint: 16 };

const SECRET_WORD = /pass|pwd|secret|token|key|cred|auth/i;
/** A name or a member of one, with the operators that may stand before and after it. */
const IDENTIFIER = /^[!&*@:$-]{0,2}[A-Za-z_][\w$]*(?:(?:\??\.|->|::)[#$]?[A-Za-z_][\w$]*)*[!?:]?$/;
/** A call, an index, a generic type, a collection, a regular expression or a block of YAML. */
const EXPRESSION = /^[!&*@+~-]{0,2}[A-Za-z_$][\w$.:?>#-]*!?[([{]|^[([{/|\\<>]|^[\w$.]+(?:\|\||&&|\?\?|[!=]==?\w)/;
/** Validation rules for a form field, or a CSS selector for one. */
const RULE_OR_SELECTOR =
  /^[a-z_]{3,}(?::[\w,]+)?(?:\|[a-z_]{3,}(?::[\w,]+)?)+$|^[#.][a-z]+(?:[-_][a-z]+|[A-Z][a-z]+)*$/;
const LINE_END = /^\s*(?:$|#|\\n|\\r)/;

/** Whether the value is a secret, not code or prose about one. It errs towards no, as false masks break edits. */
function isSecret(assignment: Assignment): boolean {
  const { kind, value, inShell, quoted, rest } = assignment;
  if (value.length < MIN_LENGTH[kind] || isPlaceholder(value) || rest.startsWith(" hidden]")) return false;
  if (!quoted && !isLiteral(assignment)) return false;
  if (kind === "hint") return isRandomKey(assignment);
  if (quoted && isBetweenStrings(value)) return false;
  if (RULE_OR_SELECTOR.test(value)) return false;
  if (looksRandom(value)) return true;
  // Some constants only hold the name of a variable or field.
  if (/^[A-Z]+(?:_[A-Z\d]+)+$/.test(value) || wordsOf(assignment.name).join().endsWith(wordsOf(value).join())) {
    return false;
  }
  if (inShell) return true;
  if (/\s/.test(value)) return kind === "password" && isPassphrase(value);
  if (kind === "token") return /^[\w.~+/=:-]+$/.test(value) && /[a-z].*\d{3}|\d{3}.*[a-z]|[a-z\d]{24}/.test(value);
  return !isLabel(value);
}

/** Matches UI text such as `Passwort`, or a field name such as `reset_password`. */
function isLabel(value: string): boolean {
  if (!/^[\p{L}_.:/-]+$/u.test(value)) return false;
  return SECRET_WORD.test(value) && wordsOf(value).length > 1 || /[^ -~]|^[A-Z][a-z]+:?$/.test(value);
}

/** Tells an unquoted literal from code. */
function isLiteral({ lead, name, kind, sign, inShell, value, rest }: Assignment): boolean {
  if (sign === ">") return rest.startsWith("</");
  const random = looksRandom(value);
  // Generated passwords contain brackets too, but code closes them or continues on the next line.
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
  if (random && !(identifier && (/^[a-z_]+\./i.test(value) || SECRET_WORD.test(value)))) return true;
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

/** Matches several words that do not form a sentence. */
function isPassphrase(value: string): boolean {
  return /^[a-z\d]+(?: [a-z\d]+){2,}$/.test(value) &&
    !SECRET_WORD.test(value) && !/\b(?:the|an?|is|to|of|for|not|must|be|de)\b/.test(value);
}
