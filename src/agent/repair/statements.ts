// Reads code while a model writes it: where a statement ends, and which edits it stands for.
import { indentOf } from "../../tools/edits/splice.ts";
import type { Edit } from "./candidate.ts";

const MAX_LINES = 7;
/** A model that continues with one of the next few lines is saying that those before it are not needed. */
const MAX_SKIPPED = 3;
const STRING = /"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`[^`]*`/g;
/** A statement after which the rest of its block does not run. */
export const LEAVES = /^\s*(?:return|raise|throw|continue|break)\b/;
export const RAISES = /\b(?:raise|throw|assert|panic)\b|\breturn\b.*\b(?:err|Err\w*|errors\.New)\b/;
const OPENS_BLOCK = /^\s*(?:\}|(?:if|for|while|switch|func|function|try|do)\b)|(?:\)|=>)\s*\{\s*$/;
const NEXT_CLAUSE = /^\s*(?:else|elif|except|finally)\b/;
/** The start of a line that is not code. */
export const NOT_CODE = /^\s*(?:#|\/\/|\/\*|"""|'''|```|\.\.\.)|^[ \t]*\n/;

/** How many more brackets the text opens than it closes. */
function depthOf(lines: readonly string[]): number {
  const code = lines.map((line) => withoutComment(line).replace(STRING, "")).join("");
  return code.replace(/[^([{]/g, "").length - code.replace(/[^)\]}]/g, "").length;
}

/** Whether the line starts a block, or a statement that goes on. */
export function opens(line: string): boolean {
  return depthOf([line.replace(/^\s*\}/, "")]) > 0 || /[:\\]$/.test(withoutComment(line));
}

/** `#` and `//` also occur in strings, and `//` is an operator in Python. */
function withoutComment(line: string): string {
  const blanked = line.replace(STRING, (text) => "x".repeat(text.length));
  return line.slice(0, blanked.search(/ {2,}(?:#|\/\/) |\s# |(?<=[;{},])\s+\/\/ |$/)).trimEnd();
}

/**
 * Returns the first statement of `text`, or undefined while it may go on. With `headerOnly`, a line that opens a block
 * is enough, because the block of the line that it replaces follows.
 */
export function firstStatement(text: string, headerOnly: boolean): string[] | undefined {
  const complete = text.split("\n");
  const unfinished = complete.pop()!;
  const [head] = complete;
  if (head === undefined) return undefined;
  const lines = [withoutComment(head)];
  if (!opens(head) || headerOnly) return lines;
  const isIndented = depthOf(lines) <= 0;
  const isOutside = (line: string): boolean =>
    isIndented && /\S/.test(line) && indentOf(line).length <= indentOf(head).length && !NEXT_CLAUSE.test(line);
  for (const line of complete.slice(1)) {
    if (isOutside(line) || line.includes("```")) return lines;
    if (!NOT_CODE.test(`${line}\n`)) lines.push(withoutComment(line));
    const isClosed = depthOf(lines) <= 0 && (isIndented ? LEAVES.test(line) && !/^\s*try\b/.test(head) : !opens(line));
    if (isClosed || lines.length === MAX_LINES) return lines;
  }
  return isOutside(unfinished) ? lines : undefined;
}

/** Returns the edits that a statement written at line index `at` may stand for, each with its share of the chance. */
export function readingsOf(
  written: readonly string[],
  { path, lines, at }: { path: string; lines: readonly string[]; at: number },
  mayReplace: boolean,
): { edit: Edit; share: number }[] {
  const old = lines[at] ?? "";
  const statement = withWholeIndent(written, indentOf(old));
  const [head = ""] = statement;
  const edit = (end: number, added: readonly string[]): Edit => ({ path, start: at, end, lines: [...added] });
  if (head.trim() === withoutComment(old).trim()) return [];
  const readings: { edit: Edit; share: number }[] = [];
  const isWhole = statement.length > 1 || !opens(head);
  if (mayReplace) {
    const end = isWhole && depthOf([old]) > 0 && !OPENS_BLOCK.test(old) ? endOfBrackets(lines, at) : at + 1;
    if (isWhole !== opens(old) || end > at + 1) readings.push({ edit: edit(end, statement), share: 1 });
    const resumed = lines.slice(at + 1, at + 1 + MAX_SKIPPED).indexOf(head);
    if (resumed >= 0) readings.push({ edit: edit(at + 1 + resumed, []), share: 0.3 });
  }
  // A line that leaves the block would make the rest of it unreachable.
  const isVariant = statement.some((line) =>
    mayReplace && !opens(line) ? startOf(line) === startOf(old) : line.trim() === old.trim()
  );
  if (isWhole && !LEAVES.test(head) && !isVariant && head.trim() !== lines[at - 1]?.trim()) {
    readings.push({ edit: edit(at, statement), share: !mayReplace || statement.length > 1 ? 1 : 0.5 });
  }
  return readings;
}

/** A prefill leaves the last character of the indentation to the model, which may not write it. */
function withWholeIndent(statement: readonly string[], indent: string): readonly string[] {
  const own = indentOf(statement[0] ?? "");
  if (!indent || own !== indent.slice(0, -1)) return statement;
  const isAllShifted = statement.slice(1).some((line) => indentOf(line) === own);
  return statement.map((line, index) => index && !isAllShifted ? line : indent.slice(-1) + line);
}

/** What a statement assigns to or calls. Another one that starts the same is a new version of it. */
function startOf(line: string): string {
  return /^[^=(]*/.exec(line.trim())![0];
}

function endOfBrackets(lines: readonly string[], at: number): number {
  let end = at + 1;
  while (end < at + MAX_LINES && depthOf(lines.slice(at, end)) > 0) end++;
  return depthOf(lines.slice(at, end)) > 0 ? at + 1 : end;
}

/** Returns the body of a function whose signature has this indentation, or undefined while it may go on. */
export function functionBody(text: string, indent: string): string[] | undefined {
  const lines = text.split("\n");
  const end = lines.findIndex((line) =>
    /\S/.test(line) && indentOf(line).length <= indent.length || /^\s*```/.test(line)
  );
  return end < 0 ? undefined : lines.slice(0, end).map(withoutComment);
}
