import type { EventData } from "../protocol/events.ts";
import { oneLine, stripEscapes } from "../util/text.ts";
import type { Terminal } from "./terminal.ts";

const TAIL_LINES = 5;
const LINE_LENGTH = 200;

/** Shows why a call failed, and the end of a command's output, against which the model's claims can be checked. */
export function showResult(terminal: Terminal, { name, status, output }: EventData<"tool.finished">): void {
  // A command's closing note says how it ended, or which port it took.
  const closing = /(?:^|\n)\[([^\n]*)\]$/.exec(output.slice(-600));
  const note = closing?.[1];
  const isJob = note?.startsWith("Background job");
  if (name === "bash" && (status === "ok" || closing)) {
    showTail(terminal, closing && (status !== "ok" || isJob) ? output.slice(0, -closing[0].length) : output);
  }
  // After its first paragraph, a refusal only instructs the model.
  const problem = status === "refused" ? output.split("\n\n")[0]! : note ?? output;
  if (status !== "ok") terminal.note(`  ✗ ${oneLine(problem, LINE_LENGTH)}`, "red");
  else if (isJob) terminal.note(`  ${note?.split(". ")[0]}`, "dim");
}

function showTail(terminal: Terminal, output: string): void {
  const lines = stripEscapes(output).split("\n").filter((line) => line.trim());
  if (lines.length > TAIL_LINES) terminal.note("  │ …", "dim");
  for (const line of lines.slice(-TAIL_LINES)) terminal.note(`  │ ${oneLine(line, LINE_LENGTH)}`, "dim");
}
