import { type Assignment, isSecret } from "./literals.ts";
import { SECRET, type Span } from "./masks.ts";
import { kindOfName } from "./names.ts";
import { JUDGED_LENGTH } from "./values.ts";

/** The end of a telling name, and what parts it from its value. Every repeat is bounded. */
const NAME_AND_SIGN =
  /((?:pass|pw|secret|token|key|credential|auth|salt)[\w-]{0,40})(\\?["'`]\]?)?( value=(?=["'])|(?:: ?&?[\w.]{1,20}(?: \| \w{1,9})? | string )= ?(?=["'])| ?(?:\|\||\?\?) ?(?=["'])|:-|\r?\n[\d\t +-]{1,40}value: |[ \t]{0,40}(?::=|=>|\?=|=(?!=)|:(?!:))[ \t]{0,40}|, ?(?=["'])|>| (?![=:]))/gi;
const NAME_CHARACTER = /[\w.-]/;
const LONGEST_NAME = 80;
const LEAD_LENGTH = 12;

/** With a string prefix, as in Python's `b"…"`, or escaped, as inside a JSON string. */
const OPENING_QUOTE = /^[bru@]?(\\?["'`])/;
const SHELL_WORD_END = /[\s"'`\0]|\\[nr"]|[;&,](?=[\s"'`]|$|(?:[A-Z_]{2,40}|[A-Z]?[a-z_-]{2,40})=)|&&(?=\s)/g;
const WORD_END = /[\s"'`\0<]|\\[nr"]|[;&,](?=\s|$|[\w.-]{1,40}[=:])|[)}\]]{1,4}[,;:]?(?=[\s"'`]|$)/g;

/** The values of names such as `DB_PASSWORD` and `apiKey`, in settings, code, flags and queries. */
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
  while (first > index - LONGEST_NAME && NAME_CHARACTER.test(text.charAt(first - 1))) first--;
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

/** A space, a comma and `>` give a value only in a few forms, and a colon has other uses too. */
function assigns(lead: string, name: string, sign: string, nameIsQuoted: boolean): boolean {
  if (sign === " ") return !nameIsQuoted && (/^--[a-z]/.test(name) || /(?:ENV|setenv|#define) $/.test(lead));
  if (sign === " value=") return /(?:key|name)=["']$/.test(lead);
  if (isDefault(lead, sign)) return true;
  if (sign.includes("\n")) return /name: ["']?$/.test(lead);
  if (sign === ">") return lead.endsWith("<");
  if (sign.startsWith(",")) return nameIsQuoted && /\(["']$/.test(lead) && /^[A-Z\d_]+$|^[Xx]-/.test(name);
  // A part of a longer name, as in `arn:aws:secret:name` or `Auth::Token`.
  if (lead.endsWith("::") || lead.endsWith(":") && sign === ":" && !nameIsQuoted) return false;
  return !/(?:\? |case )["']?$|\$\{?$/.test(lead) || (lead.endsWith("$") && sign.includes("="));
}

/** As in `${DB_PASSWORD:-value}`. */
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
