import { looksRandom } from "./heuristics.ts";
import { SECRET, type Span } from "./masks.ts";
import { isSecretFile, type SecretFormat, secretFormatOf } from "./secret_files.ts";

/** A value in a secret file. A multi-line value has one entry for each line. */
export interface FileValue extends Span {
  name: string;
  /** The offset of its name, or `start` if the name is on another line. */
  from: number;
}

const ASSIGNMENT = {
  env: /^(\s*(?:#+\s*)?(?:export\s+|set\s+|\$env:)?)([A-Za-z_][\w.-]*)[ \t]*(?:=|:(?=\s))[ \t]*/,
  settings: /^(\s*(?:[#;]+\s*)?(?:-\s+|export\s+)?)([^\s=]{1,200}?)[ \t]*(?:=|:(?=\s|$))[ \t]*/,
};
const COMMENT = /^\s*[#;]/;
const SECTION = /^\s*\[+[\w .:@/-]*\]+\s*$/;
const JSON_LINE = /^\s*(?:[{[]|"(?:[^"\\]|\\.)*"\s*(?::|,?\s*$))/;
const JSON_PART = /"((?:[^"\\]|\\.)*)(?:("\s*:)|")?|-?\d[\d.]*/g;
/** Nothing but punctuation, or another variable. */
const NO_VALUE = /^(?:[\s{}[\]|>,"'+-]*|\$\{\w+\}|\$[A-Z_]+)$/;
const PASSWORDS = {
  pgpass: /^(?:(?:[^:\\\r\n]|\\.)*:){4}(.+)/dgm,
  netrc: /(?<!\S)(login|password|account)\s+(?:"([^"\n]*)"|(\S+))/dg,
  htpasswd: /^[^:\r\n]+:(.+)/dgm,
};

/** Finds every value in a secret file, or in some whole lines of one. */
export function valuesIn(text: string, format: SecretFormat): FileValue[] {
  const values = format === "whole"
    ? linesOfKey(text)
    : format === "env" || format === "settings"
    ? settingsIn(text, format)
    : [...text.matchAll(PASSWORDS[format])].map(({ 1: word, indices, index }) => {
      const [start = 0, end = 0] = indices?.findLast(Boolean) ?? [];
      return valueAt(start, end, format === "netrc" && word === "login" ? "login" : "password", index);
    });
  return values.filter(({ start, end }) => !NO_VALUE.test(text.slice(start, end)));
}

function valueAt(start: number, end: number, name: string, from = start): FileValue {
  return { start, end, name, from, label: SECRET };
}

function* linesOf(text: string): Generator<[line: string, offset: number]> {
  for (const { 0: line, index } of text.matchAll(/[^\r\n]+/g)) yield [line, index];
}

function trimmed(line: string, offset: number, name: string): FileValue {
  const start = offset + line.length - line.trimStart().length;
  return valueAt(start, start + line.trim().length, name);
}

/** Certificates, public keys and the BEGIN and END lines are not secret. */
function linesOfKey(text: string): FileValue[] {
  const values: FileValue[] = [];
  let isPublic = false;
  for (const [line, offset] of linesOf(text)) {
    const [, side, kind = ""] = /^\s*-----(BEGIN|END) ([A-Z\d ]+)-----\s*$/.exec(line) ?? [];
    if (side) isPublic = side === "BEGIN" && /CERTIFICATE|PUBLIC|PARAMETERS|CRL/.test(kind);
    else if (!isPublic && !line.startsWith("# ")) {
      values.push(trimmed(line, offset, /\S\s+\S/.test(line) ? "" : SECRET));
    }
  }
  return values;
}

function settingsIn(text: string, format: "env" | "settings"): FileValue[] {
  const values: FileValue[] = [];
  let name = "";
  /** The end of a quoted value that began in an earlier line. */
  let openUntil = 0;
  for (const [line, offset] of linesOf(text)) {
    const isComment = COMMENT.test(line);
    const [lead, before = "", found = ""] = ASSIGNMENT[format].exec(line) ?? [];
    const known = values.length;
    if (offset < openUntil) {
      values.push(trimmed(line.slice(0, openUntil - offset), offset, name));
    } else if (format === "settings" && JSON_LINE.test(line)) {
      if (!SECTION.test(line)) { for (const value of jsonValues(line, offset)) values.push(value); }
    } else if (
      lead && !isBase64Line(line) && (!isComment || lead.includes("=") || !/\S\s+\S/.test(line.slice(lead.length)))
    ) {
      name = found;
      const [start, end] = extentOf(text, offset + lead.length, offset + line.length, isComment);
      openUntil = end;
      values.push(valueAt(start, Math.min(end, offset + line.length), name, offset + before.length));
    } else if (!isComment && (format === "settings" || /^\s*\S{8,}\s*$/.test(line))) {
      const item = /^\s*- /.exec(line)?.[0].length ?? 0;
      values.push(trimmed(line.slice(item), offset + item, name));
    }
    // People keep old keys in comments.
    const rest = values.length > known ? values.at(-1)?.end ?? offset : offset;
    for (const { 0: word, index } of line.slice(rest - offset).matchAll(/[\w+/-]{12,}=*/g)) {
      if (randomParts(word).length) values.push(valueAt(rest + index, rest + index + word.length, ""));
    }
  }
  return values;
}

/** Base64 padding could be mistaken for an assignment. */
function isBase64Line(line: string): boolean {
  return /^\s*(?:- )?[A-Za-z\d+/]+={1,2}\s*$/.test(line) && /[a-z]/.test(line) && /[A-Z].*\d|\d.*[A-Z]|==/.test(line);
}

/** Returns the range of the value at `start`, without quotes or a trailing comment. */
function extentOf(text: string, start: number, lineEnd: number, isComment: boolean): [number, number] {
  const quote = /^(?:"""|'''|["'`])/.exec(text.slice(start, start + 3))?.[0];
  if (quote) {
    let end = text.indexOf(quote, start + quote.length);
    while (quote === '"' && end > 0 && text[end - 1] === "\\") end = text.indexOf(quote, end + 1);
    const endsLine = end > 0 && /^[ \t,;]*(?:[#\r\n]|$)/.test(text.slice(end + quote.length, end + 200));
    if (endsLine && (end < lineEnd || !isComment)) return [start + quote.length, end];
  }
  const rest = text.slice(start, lineEnd);
  const comment = quote ? -1 : text.slice(start - 1, lineEnd).search(/\s#/);
  return [start, start + (comment < 0 ? rest : rest.slice(0, comment)).trimEnd().length];
}

function* jsonValues(line: string, offset: number): Generator<FileValue> {
  let key: { name: string; from: number } | undefined;
  for (const { 0: whole, 1: string, 2: colon, index } of line.matchAll(JSON_PART)) {
    const start = offset + index + Number(string !== undefined);
    if (colon) key = { name: string ?? "", from: offset + index };
    else yield valueAt(start, start + (string ?? whole).length, key?.name ?? "", key?.from);
  }
}

/** Returns the parts of a value that look machine-generated. */
export function randomParts(value: string): string[] {
  const runs = value.match(/[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|[a-z\d]{12,}/gi) ?? [];
  return runs.filter((run) => run.includes("-") || looksRandom(run));
}

const DIFF_HEADER = /^(?:diff --git .* "?b\/|diff --cc |\+\+\+ "?|--- "?)([^\t\r\n"]+)/;
const DIFF_NOTE =
  /^(?:@@|[+-]{3} \/dev\/null|\\ |index |(?:new|old|deleted) (?:file )?mode |(?:dis)?similarity |rename |copy )/;
/** A line as grep prints it. A message about the file has a space after its colon. */
const SEARCH_HIT = /^([^\s:]{0,200}[./][^\s:]{1,100}):(?:\d+:(?!\d+: | [a-z]+ )|(?![\s\d]))(.+)/gm;

/** Finds the values of secret files in diff or grep output. They may be old values that no file contains any more. */
export function findQuotedValues(text: string): Span[] {
  const spans: Span[] = [];
  const add = (part: string, format: SecretFormat, offset: number): void => {
    for (const { start, end, label } of valuesIn(part, format)) {
      spans.push({ start: offset + start, end: offset + end, label });
    }
  };
  for (const { format, start, end, header } of diffLines(text)) {
    if (!header) add(text.slice(start + 1, end), format, start + 1);
  }
  for (const { 0: line, 1: path = "", 2: hit = "", index } of text.matchAll(SEARCH_HIT)) {
    const format = secretFormatOf(path);
    // In code, `item.key:value` and `process.env:` are not files.
    const isFile = /(?:^|\/)\.|\//.test(path) || /^:\d+:/.test(line.slice(path.length));
    if (format && isFile) add(hit, format, index + line.length - hit.length);
  }
  return spans;
}

/** If the text ends inside a secret file's diff, returns a header to prepend so that the next chunk is masked too. */
export function openDiff(text: string): string {
  const lines = [...diffLines(text)];
  const header = lines.at(-1)?.end === text.trimEnd().length && lines.findLast((line) => line.header);
  return header ? `${text.slice(header.start, header.end).replace(/^---/, "+++")}\n` : "";
}

function* diffLines(text: string): Generator<{ format: SecretFormat; start: number; end: number; header: boolean }> {
  if (!text.includes("+++ ") && !text.includes("diff --")) return;
  let format: SecretFormat | undefined;
  for (const [line, start] of linesOf(text)) {
    const isNote = DIFF_NOTE.test(line);
    const path = isNote ? undefined : DIFF_HEADER.exec(line)?.[1];
    if (path) format = secretFormatOf(path);
    else if (!/^[ +-]/.test(line) && !isNote) format = undefined;
    if (!format) continue;
    // git repeats a line of the file after a hunk's position.
    const skipped = isNote ? (/^@@ [^@]+ @@/.exec(line)?.[0] ?? line).length : 0;
    yield { format, start: start + skipped, end: start + line.trimEnd().length, header: path !== undefined };
  }
}

const DIFF_START = /^diff --git .* b\/(.+)/;
const HIT_IN_REVISION = /^[^\s:]+:([^\s:]+):/;
const VARIABLE = /(?<!\w)([A-Z][A-Z\d_]{0,80})=\S+/g;

/**
 * Finds former values of secret files in git's output: a word diff, a blame, a search of a revision, or lines that a
 * pipe separated from their header. `isSecretName` recognises the variables of such files.
 */
export function findOldValues(text: string, isSecretName: (name: string) => boolean): Span[] {
  const spans: Span[] = [];
  let inSecretDiff = false;
  for (const { 0: line, index: offset } of text.matchAll(/[^\r\n]+/g)) {
    const path = DIFF_START.exec(line)?.[1];
    if (path || line.startsWith("commit ")) inSecretDiff = isSecretFile(path ?? "");
    const isFromSecretFile = inSecretDiff || isSecretFile(HIT_IN_REVISION.exec(line)?.[1] ?? "");
    for (const { 0: assignment, 1: name = "", index } of line.matchAll(VARIABLE)) {
      if (!(isFromSecretFile || isSecretName(name)) || !randomParts(assignment.slice(name.length)).length) continue;
      spans.push({ start: offset + index + name.length + 1, end: offset + index + assignment.length, label: SECRET });
    }
  }
  return spans;
}
