import * as z from "zod/mini";
import { TODO_HEADING, todoItemsIn } from "../../protocol/event_text.ts";
import type { Message, ToolMessage } from "../../protocol/messages.ts";
import { oneLine } from "../../util/text.ts";
import { isRecord } from "../../util/validate.ts";
import { decodeArguments } from "../calls/arguments.ts";
import { readLiteral } from "../calls/loose_json.ts";
import { defineTool, type Tool } from "../tool.ts";

const MAX_ITEMS = 40;
const ITEM_LENGTH = 160;
const TEXT_KEYS = ["content", "text", "task", "title", "step", "item", "todo", "description", "name"];
const DONE = /^(?:x|✓|✔|true|done|completed?|finished)$/i;
const BEGUN = /^(?:>|~|in[ _-]?progress|doing|active|started)$/i;
const OPEN = /^(?:|false|pending|todo|open|not[ _-]?started)$/i;

const tool = defineTool({
  name: "todo",
  description: 'Keep your plan. Send the whole list each time, as items like "[x] done step" and "[ ] open step".',
  details: 'Use it for work of more than a few steps, and mark the current one "[>]". The user sees the list.',
  parameters: z.object({ items: z.union([z.array(z.string()), z.string()]) }),
  prepare: ({ items }) => ({ access: { kind: "none" }, run: () => ({ text: render([items].flat()) }) }),
});

/** The list is the latest call in the history, not separate state, so it follows a resume, a fork or an undo. */
export const todoTool: Tool = {
  ...tool,
  prepare: ({ items }, resolver) => tool.prepare({ items: items === undefined ? items : readItems(items) }, resolver),
};

/** Returns the latest todo list in these messages, and the result that shows it. */
export function todoListIn(messages: readonly Message[]): { text: string; result: ToolMessage } | undefined {
  const index = messages.findLastIndex((message) =>
    message.role === "tool" && message.ok && todoItemsIn(message.name, message.text)
  );
  const result = messages[index];
  if (result?.role !== "tool") return undefined;
  // The result may have been clipped, and the call never is.
  const round = messages.slice(0, index).findLast((message) => message.role === "assistant");
  const call = round?.calls.find(({ id }) => id === result.callId);
  const args = decodeArguments(call?.name === "use" ? call.args.args : call?.args);
  return { text: isRecord(args) && args.items ? render(readItems(args.items)) : result.text, result };
}

function render(items: readonly string[]): string {
  if (!items.length) return `${TODO_HEADING} empty.`;
  const more = items.length - MAX_ITEMS;
  return [TODO_HEADING, ...items.slice(0, MAX_ITEMS), ...(more > 0 ? [`(${more} more were not kept.)`] : [])].join(
    "\n",
  );
}

/** Accepts the forms that models write: strings, objects, a map of step to state, JSON in a string, or Markdown. */
function readItems(value: unknown): string[] {
  if (Array.isArray(value)) return value.flatMap(readItems);
  if (isRecord(value)) return readRecord(value);
  const text = String(value ?? "").trim();
  const literal = /^[[{]/.test(text) ? readLiteral(text, 0) : "malformed";
  if (typeof literal !== "string" && literal.end === text.length) return readItems(literal.value);
  return text.split("\n").flatMap((line) => readLine(line));
}

function readRecord(record: Record<string, unknown>): string[] {
  const text = TEXT_KEYS.map((key) => record[key]).find((value) => typeof value === "string" && value.trim());
  const state = record.status ?? record.state ?? record.done ?? record.completed ?? record.checked;
  if (typeof text === "string") return readLine(text, markFor(state));
  return Object.entries(record).flatMap(([key, value]) => {
    if (["id", "status", "state", "priority"].includes(key)) return [];
    const mark = markFor(value);
    return mark ? readLine(key, mark) : readItems(value);
  });
}

function readLine(line: string, given?: string): string[] {
  const bare = line.trim().replace(/^(?:[-*•]|\d+[.)])\s+/, "");
  const [box = "", inside] = /^\[([^\]]*)\]/.exec(bare) ?? [];
  const boxed = markFor(inside);
  const text = oneLine(boxed ? bare.slice(box.length) : bare, ITEM_LENGTH);
  return text ? [`[${given ?? boxed ?? " "}] ${text}`] : [];
}

function markFor(state: unknown): string | undefined {
  if (typeof state !== "string" && typeof state !== "boolean") return undefined;
  const word = String(state).trim();
  return DONE.test(word) ? "x" : BEGUN.test(word) ? ">" : OPEN.test(word) ? " " : undefined;
}
