import { plural, stripEscapes } from "../../util/text.ts";
import { clipped, prefixed, type Role, type Row, type Span, span, textWidth, widthOf } from "../text/row.ts";
import { diffRows, viewRows } from "../text/view_rows.ts";
import { wrap } from "../text/wrap.ts";
import type { Call } from "./entry.ts";

const MARKS: Record<Call["state"], [string, Role]> = {
  waiting: ["○", "warn"],
  running: ["●", "accent"],
  ok: ["✓", "good"],
  failed: ["✗", "bad"],
  refused: ["⊘", "warn"],
  cancelled: ["■", "dim"],
};
/** The last lines of a running or failed command are shown even when it is folded. */
const TAIL_LINES = 3;
const OWN_COMMAND_LINES = 40;
const INDENT = 2;

export function callRows(call: Call, unfolded: boolean, width: number): Row[] {
  const { name, state, summary, isCheck, durationMs = 0 } = call;
  const lines = stripEscapes(call.output).trimEnd().split("\n").filter((line, index) => index || line);
  const [verb = "", ...subject] = summary.split(" ");
  const facts = [
    state === "waiting" && call.preview && "awaiting approval",
    state === "cancelled" && "interrupted",
    state === "ok" && (sizeOfChange(call) ?? (lines.length > 1 && name !== "shell" && plural(lines.length, "line"))),
    durationMs >= 1000 && `${(durationMs / 1000).toFixed(1)} s`,
  ].filter(Boolean).join(" · ");
  const remark = span(facts && `  ${facts}`, "dim");
  const title = [span(isCheck ? "check" : verb, { bold: true }), span(` ${subject.join(" ")}`)];
  const [mark, role] = MARKS[state];
  const head: Span[] = [span(`${mark} `, role), ...clipped(title, width - INDENT - widthOf([remark])), remark];
  return [{ spans: head, margin: INDENT }, ...prefixed(bodyOf(call, lines, unfolded, width - INDENT), span("  "))];
}

function bodyOf(call: Call, lines: string[], unfolded: boolean, width: number): Row[] {
  const { name, state, preview } = call;
  const dim = (text: string): Row[] => text ? wrap([span(text, "dim")], width) : [];
  if (state === "waiting") {
    const isInHead = preview?.kind === "text" && call.summary === `${name} ${preview.text}` &&
      textWidth(call.summary) < width - 16;
    return preview && !isInHead ? viewRows(preview, width) : [];
  }
  if (unfolded) return [...whatWasAsked(call, width), ...dim(lines.join("\n"))];
  if (name === "shell") return tail(lines, OWN_COMMAND_LINES, width, undefined);
  if (name === "bash" && (state === "running" || state === "failed")) return tail(lines, TAIL_LINES, width, "dim");
  return state === "failed" || state === "refused" ? [{ spans: clipped([span(lines[0] ?? "", "dim")], width) }] : [];
}

function tail(lines: string[], max: number, width: number, role: Role | undefined): Row[] {
  const shown = lines.slice(-max).flatMap((line) =>
    role ? { spans: clipped([span(line, role)], width) } : wrap([span(line)], width)
  );
  const hidden = lines.length - max;
  return hidden > 0
    ? [{ spans: clipped([span(`… ${plural(hidden, "more line")} · Ctrl+O unfolds`, "dim")], width) }, ...shown]
    : shown;
}

function whatWasAsked({ name, args, preview }: Call, width: number): Row[] {
  if (preview) return viewRows(preview, width);
  if (name === "bash") return wrap([span(`$ ${args.command}`)], width);
  const { removed, added } = changeIn(name, args) ?? {};
  return removed && added
    ? diffRows([...removed.map((line) => `-${line}`), ...added.map((line) => `+${line}`)].join("\n"), width)
    : [];
}

function sizeOfChange({ name, args }: Call): string | undefined {
  const { removed, added } = changeIn(name, args) ?? {};
  return added && `+${added.length}${removed?.length ? ` −${removed.length}` : ""}`;
}

/** Returns the lines of an edit, without the unchanged ones at its start and end. */
function changeIn(name: string, args: Call["args"]): { removed: string[]; added: string[] } | undefined {
  if (name !== "edit" && name !== "write") return undefined;
  const [removed = [], added = []] = [args.old, args.new ?? args.content].map((text) =>
    text ? String(text).replace(/\n$/, "").split("\n") : []
  );
  const common = (at: (index: number) => number, max: number): number => {
    let count = 0;
    while (count < max && removed.at(at(count)) === added.at(at(count))) count++;
    return count;
  };
  const shorter = Math.min(removed.length, added.length);
  const head = common((index) => index, shorter);
  const foot = common((index) => -1 - index, shorter - head);
  return { removed: removed.slice(head, removed.length - foot), added: added.slice(head, added.length - foot) };
}
