// The lists that stay in view around the composer.
import type { TodoItem } from "../protocol/event_text.ts";
import { oneLine } from "../util/text.ts";
import { clipped, padded, type Row, type Span, span, textWidth } from "./text/row.ts";

const TODO_MARKS: Record<TodoItem["state"], Span> = {
  done: span("  ☑ ", "dim"),
  current: span("  ▶ ", "accent"),
  open: span("  ☐ ", "dim"),
};
const HELP_COLUMN = 40;

/** Shows the items from just before the current one. A finished list takes no room. */
export function todoRows(items: readonly TodoItem[], width: number, height: number): Row[] {
  const current = ["current", "open"].map((wanted) => items.findIndex(({ state }) => state === wanted)).find((at) =>
    at >= 0
  );
  if (current === undefined || height < 1) return [];
  const done = items.filter(({ state }) => state === "done").length;
  const title = `Todo: ${done} of ${items.length} done`;
  if (height < 3) return [{ spans: clipped([span(`${title} · next: ${items[current]?.text}`, "dim")], width) }];
  const first = Math.max(0, Math.min(current - 1, items.length - height + 1));
  return [
    { spans: clipped([span(title, "dim")], width) },
    ...items.slice(first, first + height - 1).map(({ state, text }) => ({
      spans: clipped([TODO_MARKS[state], span(text, state === "done" ? "dim" : { bold: state === "current" })], width),
    })),
  ];
}

export function queueRows(queued: readonly string[], width: number, height: number): Row[] {
  const lines = queued.map((text) => `queued: ${oneLine(text, width)}`);
  const shown = lines.length > height
    ? [...lines.slice(0, height - 1), `queued: ${lines.length - height + 1} more`]
    : lines;
  return shown.map((line) => ({ spans: clipped([span(line, "dim")], width) }));
}

/** Lists the keys in as many columns as fit. */
export function keyRows(help: readonly (readonly [string, string])[], width: number): Row[] {
  const columns = Math.max(1, Math.floor(width / HELP_COLUMN));
  const height = Math.ceil(help.length / columns);
  const keyWidth = Math.max(...help.map(([keys]) => textWidth(keys))) + 1;
  return Array.from({ length: height }, (_, row) => ({
    spans: help.filter((_, index) => index % height === row).flatMap(([keys, meaning]) =>
      padded(
        clipped([span(` ${keys.padEnd(keyWidth)}`, "accent"), span(meaning, "dim")], HELP_COLUMN),
        Math.floor(width / columns),
      )
    ),
  }));
}
