// Parses and updates SAGA.md. Users edit it too, so parsing is lenient, and updates only add a line or tick a box.
import { oneLine } from "../../util/text.ts";

/** `uncommitted` work passed the check but could not be committed. `finished` means that nothing was left to plan. */
const OUTCOMES = ["committed", "uncommitted", "fruitless", "interrupted", "finished"] as const;

export interface LogEntry {
  outcome: typeof OUTCOMES[number];
  cost: number;
  title: string;
  /** The changed files, or the reason for the failure. */
  detail: string;
}

export interface Saga {
  goal: string;
  /** The chapters that the user has listed as unchecked boxes. */
  queued: string[];
  log: LogEntry[];
}

const HEADING = /^ {0,3}#{1,6}\s/;
const GOAL = /^ {0,3}(?:#{1,6}\s+\**goal\**\s*(?::\**|#*$)|(?:[-*+]\s+)?\**goal\**\s*:\**)\s*(.*)$/i;
const LOG = /^ {0,3}#{1,6}\s+\**log\b/i;
const BULLET = String.raw`^\s*(?:[-*+]|\d+[.)])\s+`;
const BOX = new RegExp(String.raw`${BULLET}\[([ x]?)\]\s+(\S.*)$`, "i");
const ENTRY = new RegExp(
  String.raw`${BULLET}\**(${OUTCOMES.join("|")})\b\**\s*(?:\(\s*\$?\s*(\d+(?:[.,]\d+)?)\s*\))?\s*(?::\**|$)\s*(.*)$`,
  "i",
);
const BEFORE_DETAIL = " — ";

export function readSaga(text: string): Saga | undefined {
  const lines = linesOf(text).map((line) => line.trimEnd());
  const goal = goalIn(lines);
  const { start, end } = logIn(lines);
  const log = lines.slice(start, end).flatMap(entryIn);
  return goal ? { goal, log, queued: lines.flatMap((line) => openBoxIn(line) ?? []) } : undefined;
}

/** The goal is block-quoted, so that none of its lines can be parsed as a heading or a checkbox. */
export function newSaga(goal: string): string {
  const quoted = linesOf(goal).map((line) => `> ${line}`.trimEnd()).join("\n");
  return `# Saga\n\n## Goal\n\n${quoted}\n\n## Log\n`;
}

/** Adds the entry to the log, and ticks the `box` with that text. */
export function withEntry(text: string, { outcome, cost, title, detail }: LogEntry, box?: string): string {
  const lines = linesOf(text.trimEnd());
  const open = box === undefined ? -1 : lines.findIndex((line) => openBoxIn(line.trimEnd()) === box);
  if (open >= 0) lines[open] = lines[open]?.replace(/\[ ?\]/, "[x]") ?? "";
  if (!lines.some((line) => LOG.test(line))) lines.push("", "## Log");
  const { start, end } = logIn(lines);
  const after = lines.slice(0, end).findLastIndex((line) => line.trim()) + 1;
  const words = [oneLine(title, 300).replaceAll(BEFORE_DETAIL, " - "), oneLine(detail, 300)].filter(Boolean);
  const entry = `- ${outcome} ($${cost.toFixed(4)}): ${words.join(BEFORE_DETAIL)}`;
  lines.splice(after, 0, ...after === start ? ["", entry] : [entry]);
  return `${lines.join("\n")}\n`;
}

function linesOf(text: string): string[] {
  return text.split(/\r\n?|\n/);
}

function goalIn(lines: readonly string[]): string {
  const at = lines.findIndex((line) => GOAL.test(line));
  if (at < 0) return "";
  const body = lines.slice(at + 1, sectionEnd(lines, at + 1)).filter((line) => !BOX.test(line));
  return [GOAL.exec(lines[at] ?? "")?.[1], ...body.map((line) => line.replace(/^ {0,3}> ?/, ""))].join("\n").trim();
}

function logIn(lines: readonly string[]): { start: number; end: number } {
  const start = lines.findIndex((line) => LOG.test(line)) + 1 || lines.length;
  return { start, end: sectionEnd(lines, start) };
}

function sectionEnd(lines: readonly string[], start: number): number {
  const next = lines.findIndex((line, index) => index >= start && HEADING.test(line));
  return next < 0 ? lines.length : next;
}

function openBoxIn(line: string): string | undefined {
  const [, mark = "", text] = BOX.exec(line) ?? [];
  return mark.trim() ? undefined : text;
}

function entryIn(line: string): LogEntry[] {
  const [, word, cost = "0", words = ""] = ENTRY.exec(line) ?? [];
  const outcome = OUTCOMES.find((known) => known === word?.toLowerCase());
  const [title = "", ...detail] = words.split(BEFORE_DETAIL);
  return outcome ? [{ outcome, cost: Number(cost.replace(",", ".")), title, detail: detail.join(BEFORE_DETAIL) }] : [];
}
