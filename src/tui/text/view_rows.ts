import type { View } from "../../protocol/views.ts";
import { type DiffOptions, diffRows, readDiff } from "./diff_rows.ts";
import { type Row, span } from "./row.ts";
import { tableRows } from "./table.ts";
import { wrap } from "./wrap.ts";

/** A diff of one call needs no `fileNames`, because the call names its file. */
export function viewRows(view: View, options: DiffOptions, fileNames = true): Row[] {
  const { width } = options;
  switch (view.kind) {
    case "text":
      return wrap([span(view.text)], width);
    case "diff":
      return diffRows(readDiff(view.patch).filter(({ kind }) => fileNames || kind !== "file"), options);
    case "picker":
      return wrap([span([`${view.title}:`, ...view.options.map(({ label }) => label)].join("\n"))], width);
    case "table": {
      const cells = (texts: string[]) => texts.map((text) => [span(text)]);
      return view.rows.length
        ? tableRows(cells(view.columns), view.rows.map(cells), width)
        : wrap([span("None yet.")], width);
    }
  }
}
