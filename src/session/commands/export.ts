import { fileError } from "../../platform/files.ts";
import { absolutePath, extname } from "../../platform/paths.ts";
import { usageError } from "../../protocol/errors.ts";
import type { Message } from "../../protocol/messages.ts";
import { scrubStrings } from "../../safety/scrubber.ts";
import type { SessionRecord } from "../../store/sessions.ts";
import { summarizeCall } from "../../tools/pipeline/call_summary.ts";
import { fenced } from "../../util/text.ts";
import { type Answer, type CommandContext, text } from "./command.ts";

const FORMATS: Record<string, "md" | "json"> = { md: "md", markdown: "md", json: "json" };

/** `target` is a format or a file. With no file, a one-shot run prints it. */
export function exportSession(
  record: SessionRecord,
  target: string,
  context: CommandContext<"history" | "paths" | "scrub" | "workspace">,
): Answer {
  const { history, workspace: { cwd }, paths: { home }, scrub } = context.services;
  const { interactive, refuseIfRelayed } = context;
  const ending = (extname(target).slice(1) || target || "md").toLowerCase();
  const format = Object.hasOwn(FORMATS, ending) ? FORMATS[ending] : undefined;
  if (!format) throw usageError("Export as md or json, or give a file name that ends in .md or .json.");
  const messages = history.lineage().map(({ message }) => scrubStrings(message, scrub));
  const { id, title, project } = scrubStrings(record, scrub);
  const content = format === "json"
    ? JSON.stringify({ id, title, project, messages }, null, 2)
    : [`# ${title}`, ...messages.flatMap(inMarkdown)].join("\n\n");
  const file = extname(target) ? target : interactive ? `kolk-${id}.${format}` : undefined;
  if (!file) return text(content);
  refuseIfRelayed();
  try {
    Deno.writeTextFileSync(absolutePath(file, { cwd, home }), `${content}\n`, { createNew: true });
  } catch (error) {
    if (error instanceof Deno.errors.AlreadyExists) {
      throw usageError(`${file} already exists. Choose another file name.`);
    }
    throw fileError(`write ${file}`, error);
  }
  return text(`Exported to ${file}.`);
}

function inMarkdown(message: Message): string[] {
  if (message.role === "user") return ["## You", message.text];
  if (message.role === "tool") return [fenced(message.text)];
  const said = message.model && message.text.trim() ? [`## ${message.model}`, message.text] : [];
  return [...said, ...message.calls.map((call) => fenced(`→ ${summarizeCall(call)}`))];
}
