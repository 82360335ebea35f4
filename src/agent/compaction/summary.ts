import type { Effort } from "../../protocol/choices.ts";
import { KolkError } from "../../protocol/errors.ts";
import type { Message, PromptPrefix, ToolCall, ToolMessage } from "../../protocol/messages.ts";
import type { ChatRequest, Model } from "../../providers/model.ts";
import { withRetries } from "../../providers/retry.ts";
import type { MessageNode } from "../../store/messages.ts";
import { todoListIn } from "../../tools/builtin/todo.ts";
import { findTextCalls } from "../../tools/calls/text_calls.ts";
import { clip, sizeOf } from "../../tools/output.ts";
import { summarizeCall } from "../../tools/pipeline/call_summary.ts";
import { oneLine } from "../../util/text.ts";
import type { Sleep } from "../../util/time.ts";
import { promptAfter } from "../history.ts";
import { withoutReadOnlyInstruction } from "../read_only.ts";
import { type RequestContext, sideRequest, THINKING_FACTOR } from "../side_request.ts";

export interface SummaryOptions {
  /** The start of the history, as it was sent. */
  messages: readonly Message[];
  /** The size of the answer. */
  bytes: number;
  /** The size of the digest to send instead, if the messages themselves do not fit. */
  digestBytes?: number;
  focus?: string;
}

const DIGEST_SYSTEM = "You write notes on a conversation between a user and a coding agent.";

/** Asks the model for a summary. Returns undefined if it fails, and throws only if cancelled. */
export async function requestSummary(
  context: RequestContext,
  { model, prefix, sleep, effort }: { model: Model; prefix: PromptPrefix; sleep: Sleep; effort?: Effort },
  options: SummaryOptions,
): Promise<string | undefined> {
  const { signal } = context;
  // A hosted service would empty its cache if the effort changed.
  const request = { ...requestFor(prefix, options), ...model.size === "large" && effort && { effort } };
  let retries = 0;
  try {
    const { text, calls } = await withRetries(
      () => sideRequest(context, model, request, options.bytes),
      {
        signal,
        sleep,
        onRetry(error): void {
          // The turn is waiting and can continue without a summary, so there is only one retry.
          if (retries++) throw error;
        },
      },
    );
    const isCall = calls.length > 0 || /<tool_call|<function/.test(text) ||
      findTextCalls(text, () => true).calls.length > 0;
    return isCall || isRepetitive(text) ? undefined : clip(text.trim(), options.bytes) || undefined;
  } catch (error) {
    signal.throwIfAborted();
    if (error instanceof KolkError) return undefined;
    throw error;
  }
}

/** In any real text of a summary's length, far more than one word in eight is new. */
function isRepetitive(text: string): boolean {
  const words = text.split(/\s+/);
  return new Set(words).size < words.length / 8;
}

function requestFor(prefix: PromptPrefix, { messages, bytes, digestBytes, focus }: SummaryOptions): ChatRequest {
  const instruction = `Pause here and call no tool. Write a summary of the conversation above, in at most ` +
    `${Math.round(bytes / 8)} words, to continue from: the user's constraints and decisions, what is done, what ` +
    `was found out (exact names, values and errors), and the next step.${
      focus ? ` Above all keep this: ${focus}` : ""
    }`;
  const common = { effort: "low", wordsOnly: true, maxTokens: Math.ceil(bytes / 3) * THINKING_FACTOR } as const;
  // Adding to what was sent lets a local server answer from its cache, without reading it all again.
  if (digestBytes === undefined) {
    return { ...prefix, ...common, messages: [...messages, ...promptAfter(messages.at(-1), instruction)] };
  }
  const digest = clip(messages.map(digestOf).join("\n"), digestBytes);
  return {
    system: DIGEST_SYSTEM,
    tools: [],
    ...common,
    messages: [{ role: "user", text: `${digest}\n\n${instruction}` }],
  };
}

function digestOf(message: Message): string {
  if (message.role === "tool") return `result: ${clip(message.text, 300)}`;
  const calls = message.role === "assistant" ? message.calls.map((call) => ` (${summarizeCall(call)})`) : [];
  return `${message.role}: ${clip(message.text, 2000)}${calls.join("")}`;
}

/** Lists the requests, files and commands of the dropped messages, without using a model. Each section fits `bytes`. */
export function workLogOf(gone: readonly MessageNode[], whole: readonly MessageNode[], bytes: number): string {
  const prompts = new Set(promptsIn(whole).map(({ id }) => id));
  const said = gone.flatMap(({ id, turn, message }) => message.role === "user" ? { id, turn, ...message } : []);
  const asked = said.flatMap(({ id, text, steering }) =>
    prompts.has(id) ? withoutReadOnlyInstruction(text) : steering ?? []
  );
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
    section("The user's earlier requests:\n- ", requests(asked, bytes / 2), "\n- "),
    section("Notes from this turn:\n- ", newest(added.map(({ text }) => oneLine(text, 300)), bytes / 8), "\n- "),
    section("Files changed: ", newest(calls.flatMap(({ result }) => result.changed), bytes / 8), ", "),
    section("Files read: ", newest(read, bytes / 8), ", "),
    section("Commands run: ", newest(commands, bytes / 8), "; "),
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

/** The first request is often the task that a later "continue" refers to, so it is kept along with the latest. */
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

function section(heading: string, entries: string[], between: string): string {
  return entries.length ? heading + entries.join(between) : "";
}
