import type { Highlighter } from "./highlight.ts";
import { clipped, prefixed, type Row, type Span, span } from "./row.ts";
import { wrap } from "./wrap.ts";

export interface DiffLine {
  kind: "file" | "note" | "gap" | " " | "+" | "-";
  text: string;
  /** In the old file for a removed line, and otherwise in the new one. */
  number?: number;
  path: string;
}

export interface DiffOptions {
  width: number;
  highlighter?: Pick<Highlighter, "spans">;
  /** Long lines are cut instead of wrapped. */
  clips?: boolean;
}

const HUNK = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/;
/** Highlighting more would hold up a frame. */
const MAX_HIGHLIGHTED = 600;

/** Reads a unified diff. A hunk's counts tell its lines from headers, which they may resemble. */
export function readDiff(patch: string): DiffLine[] {
  const lines: DiffLine[] = [];
  let [path, old, current, oldLeft, newLeft] = ["", 0, 0, 0, 0];
  const enter = (name: string): void => {
    if (name !== path && name !== "/dev/null") lines.push({ kind: "file", text: path = name, path });
  };
  const isGit = /^(?:diff --git |--- a\/|\+\+\+ b\/)/m.test(patch);
  for (const line of patch.replace(/\n$/, "").split(/\r?\n/)) {
    const kind = line.charAt(0) || " ";
    const hunk = HUNK.exec(line);
    if ((oldLeft > 0 || newLeft > 0) && (kind === " " || kind === "+" || kind === "-")) {
      lines.push({ kind, text: line.slice(1), number: kind === "-" ? old : current, path });
      if (kind !== "+") [old, oldLeft] = [old + 1, oldLeft - 1];
      if (kind !== "-") [current, newLeft] = [current + 1, newLeft - 1];
    } else if (hunk) {
      [old, oldLeft, current, newLeft] = [Number(hunk[1]), Number(hunk[2] ?? 1), Number(hunk[3]), Number(hunk[4] ?? 1)];
      if (lines.at(-1)?.number !== undefined) lines.push({ kind: "gap", text: "⋮", path });
    } else if (/^(?:---|\+\+\+) /.test(line)) {
      enter(line.slice(4).replace(/\t.*/, "").replace(isGit ? /^[ab]\// : /^/, ""));
    } else if (line.startsWith("diff --git ")) enter(/ b\/(.+)$/.exec(line)?.[1] ?? line.slice(11));
    else if (!line.startsWith("index ")) lines.push({ kind: "note", text: line, path });
  }
  return lines;
}

/** Added code is highlighted, removed code is red, and the context is dim. */
export function diffRows(lines: readonly DiffLine[], { width, highlighter, clips }: DiffOptions): Row[] {
  const digits = String(lines.reduce((most, { number = 0 }) => Math.max(most, number), 0) || "").length;
  const colours = highlighter && highlighted(lines.slice(0, MAX_HIGHLIGHTED), highlighter);
  return lines.flatMap((line, index) => {
    const { kind, text, number = "" } = line;
    if (kind === "file") return [...index ? [{ spans: [] }] : [], ...wrap([span(text, { bold: true })], width)];
    if (kind === "note" || kind === "gap") return wrap([span(text.padStart(digits), "dim")], width);
    const role = kind === "+" ? "good" : kind === "-" ? "bad" : "dim";
    const gutter = span(`${String(number).padStart(digits)}${digits ? " " : ""}${kind}`, { role, bold: kind !== " " });
    const code = kind === "+" && colours?.get(line) || [span(text, role)];
    const room = width - gutter.text.length;
    return prefixed(clips ? [{ spans: clipped(code, room) }] : wrap(code, room), gutter);
  });
}

/** The new side of each hunk is highlighted as a whole, because a string or a comment may span lines. */
function highlighted(lines: readonly DiffLine[], highlighter: Pick<Highlighter, "spans">): Map<DiffLine, Span[]> {
  let hunk = 0;
  const hunks = Map.groupBy(
    lines,
    ({ kind }) => kind === "+" || kind === " " ? hunk : (hunk += Number(kind !== "-"), -1),
  );
  hunks.delete(-1);
  return new Map(
    hunks.values().flatMap((side) => {
      const language = /\.(\w+)$/.exec(side[0]?.path ?? "")?.[1]?.toLowerCase() ?? "text";
      const rows = wrap(highlighter.spans(side.map(({ text }) => text).join("\n"), language), Infinity);
      return side.map((line, index) => [line, rows[index]?.spans ?? []] as const);
    }),
  );
}
