import type { Message, ToolCall, ToolMessage } from "../../protocol/messages.ts";
import { oneLine } from "../../util/text.ts";
import type { MessageNode } from "../../store/messages.ts";
import { todoListIn } from "../../tools/builtin/todo.ts";
import { clip, sizeOf } from "../../tools/output.ts";

/** What is certain about the messages that a summary stands for, and needs no model. Each part fits `bytes`. */
export function ledgerOf(gone: readonly MessageNode[], whole: readonly MessageNode[], bytes: number): string {
  const prompts = new Set(promptsIn(whole).map(({ id }) => id));
  const said = gone.flatMap(({ id, turn, message }) => message.role === "user" ? { id, turn, ...message } : []);
  const asked = said.flatMap(({ id, text, steering }) => prompts.has(id) ? text : steering ?? []);
  // kolk's own remarks matter only in the turn that is still running.
  const added = said.filter(({ id, turn, text, steering }) =>
    !prompts.has(id) && text !== steering && turn === whole.at(-1)?.turn
  );
  const calls = answeredCalls(gone.map(({ message }) => message));
  const read = calls.flatMap(({ call, result }) => call.name === "read" && result.ok ? [String(call.args.path)] : []);
  const commands = calls.filter(({ call }) => call.name === "bash").map(({ call, result }) =>
    `${oneLine(String(call.args.command), 80)}${result.ok ? "" : " (failed)"}`
  );
  return [
    part("The user's earlier requests:\n- ", requests(asked, bytes / 2), "\n- "),
    part("Said along the way:\n- ", newest(added.map(({ text }) => oneLine(text, 300)), bytes / 8), "\n- "),
    part("Files changed: ", newest(calls.flatMap(({ result }) => result.changed), bytes / 8), ", "),
    part("Files read: ", newest(read, bytes / 8), ", "),
    part("Commands run: ", newest(commands, bytes / 8), "; "),
    todoListIn(whole.map(({ message }) => message))?.text,
  ].filter(Boolean).join("\n");
}

/** The message that began each turn. */
export function promptsIn(nodes: readonly MessageNode[]): MessageNode[] {
  const first = new Map<string, MessageNode>();
  for (const node of nodes) if (node.message.role === "user" && !first.has(node.turn)) first.set(node.turn, node);
  return [...first.values()];
}

function answeredCalls(messages: readonly Message[]): { call: ToolCall; result: ToolMessage }[] {
  const open = new Map<string, ToolCall>();
  return messages.flatMap((message) => {
    if (message.role === "assistant") message.calls.forEach((call) => open.set(call.id, call));
    const call = message.role === "tool" && open.get(message.callId);
    return call ? [{ call, result: message }] : [];
  });
}

/** The first request often is the task that a later "go on" means, so it stays beside the newest. */
function requests([first, ...later]: string[], bytes: number): string[] {
  if (first === undefined) return [];
  const opening = clip(first, later.length ? bytes * 2 / 3 : bytes);
  const left = bytes - sizeOf(opening);
  return [opening, ...newest(later.map((text) => clip(text, left * 0.8)), left)];
}

/** As many of the last distinct entries as fit, in order, and at least one. */
function newest(entries: readonly string[], bytes: number): string[] {
  const distinct = [...new Set(entries.toReversed())];
  let left = bytes;
  const taken = distinct.filter((entry, index) => (left -= sizeOf(entry) + 3) >= 0 || index === 0).reverse();
  return taken.length < distinct.length ? [`(${distinct.length - taken.length} more)`, ...taken] : taken;
}

function part(heading: string, entries: string[], between: string): string {
  return entries.length ? heading + entries.join(between) : "";
}
