import type { TurnOutcome } from "../../protocol/events.ts";
import { checkDetails } from "../../protocol/outcome.ts";
import { listed, oneLine } from "../../util/text.ts";
import { clipped, prefixed, type Row, type Span, span } from "../text/row.ts";
import { viewRows } from "../text/view_rows.ts";
import { wrap } from "../text/wrap.ts";
import { callRows } from "./call_rows.ts";
import type { Entry, RowOptions, Subagent } from "./entry.ts";
import { setupRows } from "./setup_rows.ts";

const PROMPT_LINES = 12;
const CHECK_ROLES = { green: "good", red: "bad", unverified: "warn" } as const;
const SUBAGENT_MARKS: Readonly<Record<string, Span>> = {
  queued: span("○ ", "dim"),
  running: span("● ", "accent"),
  completed: span("✓ ", "good"),
  failed: span("✗ ", "bad"),
};

/** Streamed text is not laid out here, because that is done piece by piece. */
export function entryRows(
  entry: Exclude<Entry, { kind: "answer" | "thinking" }>,
  unfolded: boolean,
  options: RowOptions,
): Row[] {
  const { width } = options;
  const indented = (spans: Span[], mark = span("  ")): Row[] => prefixed(wrap(spans, width - 2), mark);
  switch (entry.kind) {
    case "welcome":
      return welcomeRows(entry, width);
    case "setup":
      return setupRows(entry.problem, width);
    case "prompt": {
      const rows = indented(
        [span(entry.text, { bold: true })],
        span(entry.steers ? "↳ " : "❯ ", { role: "accent", bold: true }),
      );
      const hidden = unfolded ? 0 : rows.length - PROMPT_LINES;
      return hidden > 1 ? [...rows.slice(0, PROMPT_LINES), ...indented([span(`… ${hidden} more lines`, "dim")])] : rows;
    }
    case "discarded": {
      const head = indented(
        [span(`discarded: ${entry.reason}`, "dim")],
        span(!entry.text ? "  " : unfolded ? "▾ " : "▸ ", "dim"),
      );
      return [...head, ...unfolded && entry.text ? indented([span(entry.text, "dim")]) : []];
    }
    case "call":
      return callRows(entry, unfolded, options);
    case "subagents":
      return entry.all.flatMap((one, index) => subagentRows(one, index === entry.all.length - 1, width));
    case "note":
      return indented([span(entry.text, entry.role)]);
    case "view":
      return prefixed(viewRows(entry.view, { ...options, width: width - 2 }), span("  "));
    case "receipt":
      return receiptLines(entry.outcome, entry.seconds).flatMap((line) => indented(line));
  }
}

/** There is no gap between consecutive steps, or between a command and its result. */
export function hasGapAbove(entry: Entry, previous: Entry | undefined): boolean {
  const isStep = ({ kind }: Entry): boolean => ["call", "subagents", "thinking", "discarded"].includes(kind);
  if (!previous || (previous.kind === "prompt" && entry.kind === "view")) return false;
  return !isStep(previous) || !isStep(entry);
}

function subagentRows(
  { id, status, summary, details, state = status, note }: Subagent,
  isLast: boolean,
  width: number,
): Row[] {
  const mark = SUBAGENT_MARKS[status] ?? span("– ", "warn");
  const below = (text: string | undefined, role: "dim" | "warn"): Row[] =>
    text
      ? wrap([span(text, role)], width - 6).flatMap((row) => prefixed([row], span(isLast ? "      " : "  │   ", "dim")))
      : [];
  const head = [span(isLast ? "  └ " : "  ├ ", "dim"), mark, span(id), span(`  ${state}`, "dim")];
  const task = summary && oneLine(summary, Math.max(20, width - 8));
  return [{ spans: clipped(head, width) }, ...below(task, "dim"), ...below(details, "dim"), ...below(note, "warn")];
}

function receiptLines({ status, reason, files_changed, check, usage }: TurnOutcome, seconds: number): Span[][] {
  const spent = usage.output_tokens && `${usage.input_tokens} tokens in, ${usage.output_tokens} out`;
  const facts = [
    seconds && `${seconds.toFixed(seconds < 10 ? 1 : 0)} s`,
    spent,
    usage.cost_usd && `$${usage.cost_usd.toFixed(4)}`,
  ];
  const lines = [
    // In an open session the user continues with the next prompt, not with `kolk -r`.
    reason && [span(reason.replace(" with 'kolk -r'", ""), status === "failed" ? "bad" : "warn")],
    files_changed.length &&
    [span("Changed: ", "dim"), span(listed(files_changed)), span(" · /diff to review, /undo to revert", "dim")],
    check && [
      span("Check: ", "dim"),
      span(check.state, { role: CHECK_ROLES[check.state], bold: true }),
      span(checkDetails(check), "dim"),
    ],
    spent && [span(facts.filter(Boolean).join(" · "), "dim")],
  ];
  return lines.filter((line): line is Span[] => Array.isArray(line));
}

function welcomeRows({ version, directory }: { version: string; directory: string }, width: number): Row[] {
  return wrap([
    span("kolk", { role: "accent", bold: true }),
    span(` ${version} in ${directory} · ? shows the keys`, "dim"),
  ], width);
}
