import type { Sleep } from "../../util/time.ts";
import { KolkError } from "../../protocol/errors.ts";
import type { Message, PromptPrefix } from "../../protocol/messages.ts";
import type { ChatRequest, Model } from "../../providers/model.ts";
import { withRetries } from "../../providers/retry.ts";
import { findTextCalls } from "../../tools/calls/text_calls.ts";
import { clip } from "../../tools/output.ts";
import { summarise } from "../../tools/pipeline/summary.ts";
import { type RequestContext, sideRequest, THINKING_FACTOR } from "../side_request.ts";
import { promptAfter } from "../history.ts";

export interface AccountWish {
  /** The start of the history, as it was sent. */
  messages: readonly Message[];
  /** The size of the answer. */
  bytes: number;
  /** Where the messages cannot be sent as they are: the size of the digest to send instead. */
  digestBytes?: number;
  focus?: string;
}

const DIGEST_SYSTEM = "You write notes on a conversation between a user and a coding agent.";

/** Has the model tell what happened. It gives undefined where the model fails at that, and throws only if cancelled. */
export async function askForAccount(
  asker: RequestContext,
  { model, prefix, sleep }: { model: Model; prefix: PromptPrefix; sleep: Sleep },
  wish: AccountWish,
): Promise<string | undefined> {
  const { signal } = asker;
  let retries = 0;
  try {
    const { text, calls } = await withRetries(() => sideRequest(asker, model, requestFor(prefix, wish), wish.bytes), {
      signal,
      sleep,
      onRetry(error): void {
        // The turn is waiting, and can do without.
        if (retries++) throw error;
      },
    });
    const isCall = calls.length > 0 || /<tool_call|<function/.test(text) ||
      findTextCalls(text, () => true).calls.length > 0;
    return isCall || goesInCircles(text) ? undefined : clip(text.trim(), wish.bytes) || undefined;
  } catch (error) {
    signal.throwIfAborted();
    if (error instanceof KolkError) return undefined;
    throw error;
  }
}

/** In any real text of a summary's length, far more than one word in eight is new. */
function goesInCircles(text: string): boolean {
  const words = text.split(/\s+/);
  return new Set(words).size < words.length / 8;
}

function requestFor(prefix: PromptPrefix, { messages, bytes, digestBytes, focus }: AccountWish): ChatRequest {
  const order = `Pause here and call no tool. Write a summary of the conversation above, in at most ` +
    `${Math.round(bytes / 8)} words, to continue from: what is done, what was found out (exact names, values and ` +
    `errors), and the next step.${focus ? ` Above all keep this: ${focus}` : ""}`;
  const common = { effort: "low", wordsOnly: true, maxTokens: Math.ceil(bytes / 3) * THINKING_FACTOR } as const;
  // Adding to what was sent lets a local server answer from its cache, without reading it all again.
  if (digestBytes === undefined) {
    return { ...prefix, ...common, messages: [...messages, ...promptAfter(messages.at(-1), order)] };
  }
  const digest = clip(messages.map(digestOf).join("\n"), digestBytes);
  return { system: DIGEST_SYSTEM, tools: [], ...common, messages: [{ role: "user", text: `${digest}\n\n${order}` }] };
}

function digestOf(message: Message): string {
  if (message.role === "tool") return `result: ${clip(message.text, 300)}`;
  const calls = message.role === "assistant" ? message.calls.map((call) => ` (${summarise(call)})`) : [];
  return `${message.role}: ${clip(message.text, 2000)}${calls.join("")}`;
}
