import { html } from "hono/html";
import { printable } from "../../../util/text.ts";
import { drawView } from "../../../protocol/view_text.ts";
import type { View } from "../../../protocol/views.ts";
import type { Html } from "../layout.ts";

export function viewMarkup(view: View): Html {
  if (view.kind !== "diff") {
    return html`<pre class="${view.kind === "text" && "wraps"}" tabindex="0">${printable(drawView(view))}</pre>`;
  }
  const lines = printable(drawView(view)).split("\n");
  const rows = lines.map((line, index) => html`<span class="${toneOf(line, lines, index)}">${line}${"\n"}</span>`);
  return html`<pre class="diff">${rows}</pre>`;
}

/** A changed line may itself start with `--` or `++`, so a file's heading is known by the hunk that follows it. */
function toneOf(line: string, lines: readonly string[], index: number): string {
  const isHunk = (offset: number): boolean => lines[index + offset]?.startsWith("@@") ?? false;
  if (isHunk(0) || (line.startsWith("+++ ") && isHunk(1)) || (line.startsWith("--- ") && isHunk(2))) return "muted";
  return line.startsWith("+") ? "added" : line.startsWith("-") ? "removed" : "";
}
