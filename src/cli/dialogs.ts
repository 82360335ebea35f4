import process from "node:process";
import { confirm, isCancel, select, text } from "@clack/prompts";
import type { SessionCommand } from "../protocol/commands.ts";
import type { EventData } from "../protocol/events.ts";
import { printable, type Terminal } from "./terminal.ts";
import { drawView } from "./views.ts";

const ON_STDERR = { output: process.stderr };

/** Starts on "No", so that an Enter typed ahead approves nothing. Undefined on Ctrl+C or Esc. */
export async function askYesOrNo(message: string, signal?: AbortSignal): Promise<boolean | undefined> {
  const answer = await confirm({ ...ON_STDERR, message: printable(message), initialValue: false, signal });
  return isCancel(answer) ? undefined : answer;
}

export async function askApproval(
  terminal: Terminal,
  request: EventData<"permission.requested">,
  signal: AbortSignal,
): Promise<SessionCommand> {
  for (const line of drawView(request.view).split(/\r?\n/)) {
    const style = request.view.kind !== "diff"
      ? undefined
      : line.startsWith("+")
      ? "green"
      : line.startsWith("-")
      ? "red"
      : undefined;
    terminal.note(`  ${line}`, style);
  }
  const answer = await askYesOrNo(`${request.reason} Allow this ${request.tool} call?`, signal);
  if (answer === undefined) return { type: "turn.cancel", data: {} };
  return { type: "permission.resolve", data: { id: request.id, decision: answer ? "allow" : "deny" } };
}

export async function askQuestion(
  { id, question, options }: EventData<"question.asked">,
  signal: AbortSignal,
): Promise<SessionCommand> {
  const choices = options.map((value) => ({ value, label: printable(value) }));
  const answer = await select({ ...ON_STDERR, message: printable(question), options: choices, signal });
  return { type: "question.answer", data: { id, answer: isCancel(answer) ? null : answer } };
}

export function askTrust(terminal: Terminal, file: string, settings: string): Promise<boolean | undefined> {
  terminal.note(`${file} sets things that can run programs, allow calls or send your code elsewhere:\n${settings}`);
  return askYesOrNo("Use these settings, until they change?");
}

/** Undefined when the user leaves. */
export async function askPrompt(): Promise<string | undefined> {
  const answer = await text({ ...ON_STDERR, message: "What next?", placeholder: "a task, /help, or /exit" });
  return isCancel(answer) ? undefined : answer ?? "";
}
