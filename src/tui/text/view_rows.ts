import type { View } from "../../protocol/views.ts";
import { type Role, type Row, span } from "./row.ts";
import { tableRows } from "./table.ts";
import { wrap } from "./wrap.ts";

export function viewRows(view: View, width: number): Row[] {
  switch (view.kind) {
    case "text":
      return wrap([span(view.text)], width);
    case "diff":
      return diffRows(view.patch, width);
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

export function diffRows(patch: string, width: number): Row[] {
  let inHunk = false;
  return patch.replace(/\n$/, "").split(/\r?\n/).flatMap((line) => {
    inHunk = line.startsWith("@@") || (inHunk && !line.startsWith("diff "));
    const isName = !inHunk && /^(?:diff|---|\+\+\+) /.test(line);
    const role: Role | undefined = isName || line.startsWith("@@")
      ? "dim"
      : { "+": "good" as const, "-": "bad" as const }[line.charAt(0)];
    return wrap([span(line, { role })], width);
  });
}
