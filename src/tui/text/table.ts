import { BLANK, padded, prefixed, type Row, type Span, span, widthOf } from "./row.ts";
import { wrap } from "./wrap.ts";

const GAP = 2;
/** A column that would be narrower than this is no longer readable. */
const MIN_COLUMN_WIDTH = 14;

/** Long cells wrap. Where the columns have no room at all, each row becomes a short list. */
export function tableRows(head: Span[][], body: Span[][][], width: number, toRight: readonly boolean[] = []): Row[] {
  const natural = head.map((_, column) =>
    [head, ...body].reduce((max, cells) => Math.max(max, widthOf(cells[column] ?? [])), 1)
  );
  const room = width - GAP * (head.length - 1);
  const total = (cap: number): number => natural.reduce((sum, wanted) => sum + Math.min(wanted, cap), 0);
  let cap = Math.min(width, Math.max(...natural));
  while (cap > MIN_COLUMN_WIDTH && total(cap) > room) cap--;
  if (total(cap) > room) {
    return body.flatMap((cells, index) => [...index ? [BLANK] : [], ...listed(head, cells, width)]);
  }

  const widths = natural.map((wanted) => Math.min(wanted, cap));
  const line = (cells: Span[][]): Row[] => {
    const wrapped = widths.map((own, column) => wrap(cells[column] ?? [], own));
    return Array.from({ length: Math.max(...wrapped.map(({ length }) => length)) }, (_, at) => ({
      spans: widths.flatMap((own, column) => {
        const spans = wrapped[column]?.[at]?.spans ?? [];
        const aligned = toRight[column] ? [span(" ".repeat(Math.max(0, own - widthOf(spans)))), ...spans] : spans;
        return column === widths.length - 1 ? aligned : padded(aligned, own + GAP);
      }),
    }));
  };
  const bold = head.map((cell) => cell.map((piece) => ({ ...piece, bold: true })));
  const rule = { spans: [span(widths.map((own) => "─".repeat(own)).join(" ".repeat(GAP)), "dim")] };
  return [...line(bold), rule, ...body.flatMap(line)];
}

function listed(head: Span[][], cells: Span[][], width: number): Row[] {
  return cells.flatMap((cell, column) => {
    const label = (head[column] ?? []).map((piece) => span(piece.text, "dim"));
    return prefixed(wrap([...label, span(": ", "dim"), ...cell], width - 1), span(""), span(" "));
  });
}
