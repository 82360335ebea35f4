import { html, raw } from "hono/html";
import { describeAttached, describeCompaction, describeSwitch, describeTaskEnd } from "../../../protocol/event_text.ts";
import type { EventBody, EventData, TurnOutcome } from "../../../protocol/events.ts";
import { viewToText } from "../../../protocol/view_text.ts";
import type { View } from "../../../protocol/views.ts";
import { formatCost, formatShort } from "../../../util/format.ts";
import { listed, oneLine, printable, stripEscapes } from "../../../util/text.ts";
import type { Html } from "../layout.ts";
import { renderMarkdown } from "./markdown.ts";

/** Long output is cut in the middle, because errors are usually at its end. */
const OUTPUT_CHARS = { start: 1500, end: 4500 };
const TONES = { ok: "good", failed: "bad", stopped: "warn", needs_approval: "warn", interrupted: "" } as const;
const CHECK_TONES = { green: "good", red: "bad", unverified: "warn" } as const;

export interface Call {
  summary: string;
  preview?: View;
}

export function note(text: string, tone = ""): Html {
  return html`<p class="${tone ? `notice ${tone}` : "muted"} small plain">${printable(text)}</p>`;
}

export function answer(text: string): Html {
  return html`<div class="answer">${raw(renderMarkdown(text))}</div>`;
}

export function thoughts(text: string): Html {
  return html`
    <details class="call">
      <summary>Thinking</summary>
      <p class="muted plain">${printable(text)}</p>
    </details>
  `;
}

export function finishedCall({ summary, preview }: Call, { status, output, patch }: EventData<"tool.finished">): Html {
  const diff = patch ? { kind: "diff", patch } as const : preview;
  return html`
    <details class="call ${status}" ${status === "failed" && "open"}>
      <summary>${printable(summary)} ${status !== "ok" && html`<span class="badge">${status}</span>`}</summary>
      ${diff?.kind === "diff" && viewMarkup(diff)}
      <div class="output" tabindex="0"><pre class="wraps">${printable(withoutMiddle(stripEscapes(output)))}</pre></div>
    </details>
  `;
}

function withoutMiddle(output: string): string {
  const { start, end } = OUTPUT_CHARS;
  if (output.length <= start + end) return output;
  return `${output.slice(0, start)}\n[…]\n${output.slice(-end)}`.toWellFormed();
}

export function entryFor({ type, data }: EventBody): Html | undefined {
  switch (type) {
    case "turn.started":
      if (data.continued) return note(`Continuing: ${oneLine(data.prompt, 80)}`);
      return data.prompt ? html`<p class="prompt plain" dir="auto">${printable(data.prompt)}</p>` : undefined;
    case "turn.finished":
    case "turn.cancelled":
      return receipt(data);
    case "message.discarded":
      return note(`Discarded: ${data.reason}.`);
    case "command.finished":
      if (!viewToText(data.view)) return undefined;
      if (data.status !== "ok") return note(viewToText(data.view), "bad");
      return html`<div class="stack tight">${note(`/${data.name}`)}${viewMarkup(data.view)}</div>`;
    case "context.attached":
      return describeAttached(data) ? note(describeAttached(data)) : undefined;
    case "context.compacted":
      // The command's own output already reports it.
      if (data.kind === "manual") return undefined;
      return note(describeCompaction(data));
    case "run.planned":
      return note(data.tasks.map(({ id, summary }) => `${id}: ${oneLine(summary, 100)}`).join("\n"), "accent");
    case "subagent.finished":
      return note(`${data.id}: ${describeTaskEnd(data)}`);
    case "provider.switched":
      return note(describeSwitch(data), "warn");
    case "notice":
      return note(data.message);
    case "error":
      return note(data.message, "bad");
    case "warning":
      return note(data.message, "warn");
  }
}

export function receipt({ status, reason, files_changed, check, usage }: TurnOutcome): Html {
  const figures = [
    files_changed.length && `Changed ${listed(files_changed, 5)}`,
    `${formatShort(usage.input_tokens + usage.output_tokens)} tokens`,
    usage.cost_usd && formatCost(usage.cost_usd),
  ];
  return html`
    ${reason && note(reason, TONES[status])}
    <p class="row muted small">
      <span class="badge ${TONES[status]}">${status === "ok" ? "done" : status.replace("_", " ")}</span>
      ${check && html`<span class="badge ${CHECK_TONES[check.state]}">check ${check.state}</span>`}
      ${printable(figures.filter(Boolean).join(" · "))}
    </p>
  `;
}

export function viewMarkup(view: View): Html {
  if (view.kind === "table" && view.rows.length) return tableMarkup(view);
  if (view.kind !== "diff") {
    return html`<pre class="${view.kind === "text" && "wraps"}" tabindex="0">${printable(viewToText(view))}</pre>`;
  }
  const lines = printable(viewToText(view)).split("\n");
  const rows = lines.map((line, index) => html`<span class="${toneOf(line, lines, index)}">${line}${"\n"}</span>`);
  return html`<pre class="diff">${rows}</pre>`;
}

function tableMarkup({ columns, rows }: Extract<View, { kind: "table" }>): Html {
  const head = columns.map((name) => html`<th>${printable(name)}</th>`);
  const body = rows.map((row) => html`<tr>${row.map((cell) => html`<td>${printable(cell)}</td>`)}</tr>`);
  return html`
    <div class="answer small">
      <table tabindex="0"><tr>${head}</tr>${body}</table>
    </div>
  `;
}

/** A changed line may itself start with `--` or `++`, so a file header is recognized by the hunk that follows it. */
function toneOf(line: string, lines: readonly string[], index: number): string {
  const isHunk = (offset: number): boolean => lines[index + offset]?.startsWith("@@") ?? false;
  if (isHunk(0) || (line.startsWith("+++ ") && isHunk(1)) || (line.startsWith("--- ") && isHunk(2))) return "muted";
  return line.startsWith("+") ? "added" : line.startsWith("-") ? "removed" : "";
}
