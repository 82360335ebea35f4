import type { Arguments } from "../../protocol/messages.ts";
import { oneLine } from "../../util/text.ts";
import { isRecord } from "../../util/validate.ts";

const SHOWN_ARGUMENTS = ["command", "pattern", "url", "question", "action", "name", "query", "path", "id"];

/** Describes a call in one line, such as `edit src/sum.js`. */
export function summarizeCall({ name, args }: { name: string; args: Arguments }): string {
  if (name.startsWith("mcp__")) return oneLine(`${name} ${Object.keys(args).length ? JSON.stringify(args) : ""}`, 160);
  if (name === "subagent" && Array.isArray(args.tasks)) {
    return oneLine(`${name} ${args.tasks.map((task) => isRecord(task) ? task.id : "?").join(", ")}`, 160);
  }
  const shown = SHOWN_ARGUMENTS.map((key) => args[key]).filter((value) =>
    typeof value === "string" || typeof value === "number"
  );
  // Joined by a space, the lines of a script would read as a different command.
  return oneLine([name, ...shown].join(" ").slice(0, 2000).trim().replace(/[ \t]*\n\s*/g, " ↵ "), 160);
}
