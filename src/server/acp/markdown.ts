// Editors render all text as Markdown, so plain text must be escaped.
import { viewToText } from "../../protocol/view_text.ts";
import type { View } from "../../protocol/views.ts";
import { fenced } from "../../util/text.ts";

const ADDRESS = /https?:\/\/[\w.:/?=&%#+~@-]*[\w/=-]/;
const MARKUP = /[\\`*[\]<|~]|(?<![a-z\d])_|_(?![a-z\d])|&(?=[#\w]+;)|^[#>+=-]/;

/** A URL becomes an autolink, which shows its real target. */
export function escaped(text: string): string {
  const special = new RegExp(`(${ADDRESS.source})|${MARKUP.source}`, "gim");
  return text.replace(special, (found, address) => address ? `<${found}>` : `\\${found}`);
}

export function quoted(text: string): string {
  return text.split("\n").map((line) => `> ${escaped(line)}`).join("  \n");
}

export function markdownOf(view: View): string {
  switch (view.kind) {
    case "text":
      return view.text.includes("\n") ? fenced(view.text) : escaped(view.text);
    case "diff":
      return fenced(viewToText(view)).replace(/^`+/, "$&diff");
    case "table":
      return view.rows.length ? table(view.columns, view.rows) : viewToText(view);
    case "picker":
      return table(
        [view.title, "", "command"],
        view.options.map((
          { label, current, detail = "", command },
        ) => [current ? `${label} ✓` : label, detail, command]),
      );
  }
}

function table(columns: readonly string[], rows: readonly string[][]): string {
  const line = (cells: readonly string[]): string =>
    `| ${cells.map((cell) => escaped(cell.replace(/\s+/g, " "))).join(" | ")} |`;
  return [line(columns), `|${" --- |".repeat(columns.length)}`, ...rows.map(line)].join("\n");
}
