import { PIPELINE_NOTE, todoItemsIn } from "../../protocol/event_text.ts";
import { plural, stripEscapes } from "../../util/text.ts";
import { type DiffLine, diffRows, readDiff } from "../text/diff_rows.ts";
import { clipped, prefixed, type Role, type Row, type Span, span, textWidth, widthOf } from "../text/row.ts";
import { viewRows } from "../text/view_rows.ts";
import { wrap } from "../text/wrap.ts";
import type { Call, RowOptions } from "./entry.ts";

const MARKS: Record<Call["state"], [string, Role]> = {
  waiting: ["○", "warn"],
  running: ["●", "accent"],
  ok: ["✓", "good"],
  failed: ["✗", "bad"],
  refused: ["⊘", "warn"],
  cancelled: ["■", "dim"],
};
/** How many lines a folded entry shows. */
const SHOWN = { command: 3, failedCommand: 6, ownCommand: 40, diff: 16, newFile: 6 };
const INDENT = 2;
/** What kolk adds to a command's output for the model. The first row says the same. */
const STATUS_LINE = new RegExp(`^\\[(?:Exit code \\d+|Done, with no output|${PIPELINE_NOTE} (\\d+))\\.\\]$`);

/** What a call has produced. */
interface Produced {
  lines: string[];
  diff: DiffLine[];
  /** The exit code of a command that failed earlier in a pipeline. */
  hiddenCode: string | undefined;
}

export function callRows(call: Call, unfolded: boolean, options: RowOptions): Row[] {
  const { state, summary, isCheck, exitCode, durationMs = 0 } = call;
  const produced = producedBy(call);
  const { hiddenCode } = produced;
  const [verb = "", ...subject] = summary.split(" ");
  const facts = [
    state === "waiting" && call.preview && "awaiting approval",
    state === "cancelled" && "interrupted",
    state === "ok" && sizeOf(call, produced),
    exitCode ? `exit ${exitCode}` : hiddenCode && `exit ${hiddenCode} in the pipeline`,
    durationMs >= 1000 && `${(durationMs / 1000).toFixed(1)} s`,
  ].filter(Boolean).join(" · ");
  const remark = span(facts && `  ${facts}`, "dim");
  const title = [span(isCheck ? "check" : verb, { bold: true }), span(` ${subject.join(" ")}`)];
  const [mark, role] = state === "ok" && hiddenCode ? ["!", "warn" as const] : MARKS[state];
  const width = options.width - INDENT;
  const head: Span[] = [span(`${mark} `, role), ...clipped(title, width - widthOf([remark])), remark];
  const body = bodyOf(call, produced, unfolded, { ...options, width });
  return [{ spans: head, margin: INDENT }, ...prefixed(body, span("  "))];
}

function producedBy({ name, state, output, patch, args }: Call): Produced {
  const all = stripEscapes(output).split("\n");
  const status = name === "bash" ? all.slice(-3).map((line) => STATUS_LINE.exec(line)) : [];
  const text = all.filter((_, index) => !status[index - all.length + status.length]).join("\n").trimEnd();
  const diff = state !== "ok"
    ? []
    : patch
    ? readDiff(patch).filter(({ kind }) => kind !== "file")
    : requestedChange(name, args);
  return { lines: text ? text.split("\n") : [], diff, hiddenCode: status.find((match) => match?.[1])?.[1] };
}

function bodyOf(call: Call, { lines, diff, hiddenCode }: Produced, unfolded: boolean, options: RowOptions): Row[] {
  const { name, state, preview } = call;
  const { width } = options;
  const text = (all: string[], role: Role): Row[] => all.length ? wrap([span(all.join("\n"), role)], width) : [];
  if (state === "waiting") {
    const isInHead = preview?.kind === "text" && call.summary === `${name} ${preview.text}` &&
      textWidth(call.summary) < width - 16;
    return preview && !isInHead ? viewRows(preview, options, false) : [];
  }
  // After its first line, the result of an edit reports errors and what hooks have said.
  if (diff.length) {
    return [...changeRows(diff, unfolded, options), ...text(lines.slice(1, unfolded ? undefined : 5), "warn")];
  }
  if (unfolded) return [...whatWasAsked(call, options), ...text(lines, "dim")];
  if (name === "shell") return tail(lines, SHOWN.ownCommand, undefined, options);
  if (name === "bash" && state !== "refused") {
    return tail(
      lines.filter((line) => line.trim()),
      state === "failed" || hiddenCode ? SHOWN.failedCommand : SHOWN.command,
      "dim",
      options,
    );
  }
  return state === "failed" || state === "refused" ? [{ spans: clipped([span(lines[0] ?? "", "dim")], width) }] : [];
}

function changeRows(diff: DiffLine[], unfolded: boolean, options: RowOptions): Row[] {
  if (unfolded) return diffRows(diff, options);
  const max = diff.every(({ kind }) => kind === "+" || kind === "note") ? SHOWN.newFile : SHOWN.diff;
  const hidden = diff.length > max + 1 ? diff.length - max : 0;
  const rows = diffRows(diff.slice(0, diff.length - hidden), { ...options, clips: true });
  return hidden ? [...rows, more(plural(hidden, "more line"), options)] : rows;
}

function tail(lines: string[], max: number, role: Role | undefined, options: RowOptions): Row[] {
  const { width } = options;
  const shown = lines.slice(-max).flatMap((line) =>
    role ? { spans: clipped([span(line, role)], width) } : wrap([span(line)], width)
  );
  // Long output has been cut already, so its lines cannot be counted.
  const isCut = lines.some((line) => /^\[.*characters left out/.test(line));
  return lines.length > max
    ? [more(isCut ? "more" : plural(lines.length - max, "more line"), options), ...shown]
    : shown;
}

function more(what: string, { width, unfoldKey }: RowOptions): Row {
  return { spans: clipped([span(`… ${what} · ${unfoldKey ?? "a click"} unfolds`, "dim")], width) };
}

function whatWasAsked({ name, args, preview }: Call, options: RowOptions): Row[] {
  if (preview) return viewRows(preview, options, false);
  return name === "bash" ? wrap([span(`$ ${args.command}`)], options.width) : [];
}

function sizeOf({ name, output }: Call, { lines, diff }: Produced): string | undefined {
  const count = (sign: string): number => diff.filter(({ kind }) => kind === sign).length;
  if (diff.length) return `+${count("+")}${count("-") ? ` −${count("-")}` : ""}`;
  const todo = todoItemsIn(name, output);
  if (todo) return `${todo.filter(({ state }) => state === "done").length} of ${todo.length} done`;
  if (name === "bash" || name === "shell") return undefined;
  // A line in brackets is kolk's own note.
  const own = lines.filter((line) => !/^\[.*\]$/.test(line)).length;
  return own > 1 ? plural(own, "line") : undefined;
}

/** A resumed session has no diffs, only the calls. This leaves out the unchanged lines at an edit's start and end. */
function requestedChange(name: string, args: Call["args"]): DiffLine[] {
  if (name !== "edit" && name !== "write") return [];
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
  const side = (kind: "+" | "-", all: string[]): DiffLine[] =>
    all.slice(head, all.length - foot).map((text) => ({ kind, text, path: String(args.path) }));
  return [...side("-", removed), ...side("+", added)];
}
