import { printable } from "../util/text.ts";
import type { View } from "./views.ts";

/** Text and patches are returned unescaped, so that they can be piped. Tables and pickers are made safe to print. */
export function viewToText(view: View): string {
  switch (view.kind) {
    case "text":
      return view.text;
    case "diff":
      return view.patch.replace(/\n$/, "");
    case "picker": {
      // Text cannot be picked from, so a row shows its command unless the label is the command's argument.
      const rows = view.options.map(({ label, command, current, detail }) => {
        const prefix = command.endsWith(` ${label}`) ? "" : `${command}  `;
        return `${current ? "*" : " "} ${prefix}${label}${detail ? `  (${detail})` : ""}`;
      });
      return printable([`${view.title}:`, ...rows].join("\n"));
    }
    case "table": {
      if (!view.rows.length) return "None yet.";
      const rows = [view.columns.map((name) => name.toUpperCase()), ...view.rows.map((row) => row.map(printable))];
      const widths = view.columns.map((_, column) =>
        rows.reduce((most, row) => Math.max(most, row[column]?.length ?? 0), 0)
      );
      const lines = rows.map((row) => row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join("  ").trimEnd());
      return lines.join("\n");
    }
  }
}
