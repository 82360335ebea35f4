import { KolkError } from "../protocol/errors.ts";
import type { ChatRequest, Model, OnDelta, Reply } from "../providers/model.ts";
import { retryNotice, withRetries } from "../providers/retry.ts";
import { estimateUsage } from "../providers/tokens.ts";
import type { Sleep } from "../util/time.ts";
import type { Turn } from "./turn.ts";
import { reportUsage } from "./usage.ts";

export type RequestContext = Pick<Turn, "signal" | "emit" | "log">;

/** Leaves room for a model that thinks before it writes, even when asked not to. */
export const THINKING_FACTOR = 4;

/** Thrown into a reply's stream to end it. */
class ReplyTooLong extends KolkError {}

/**
 * Asks the model for about `bytes` of text, outside the conversation. The reply is cut off when it runs far over, or
 * as soon as it `isEnough`.
 */
export async function sideRequest(
  context: RequestContext,
  model: Model,
  request: ChatRequest,
  bytes: number,
  isEnough?: (text: string) => boolean,
): Promise<Pick<Reply, "text" | "calls">> {
  const started = performance.now();
  const received = { text: "", reasoning: "" };
  const onDelta: OnDelta = (kind, text) => {
    received[kind] += text;
    const isTooLong = received.text.length > bytes * 1.5 || received.reasoning.length > bytes * THINKING_FACTOR;
    if (isTooLong || isEnough?.(received.text)) throw new ReplyTooLong("enough");
  };
  const { text, calls, usage } = await model.chat(request, onDelta, context.signal).catch((error) => {
    if (!(error instanceof ReplyTooLong)) throw error;
    return { text: received.text, calls: [], usage: estimateUsage(request, received.reasoning + received.text) };
  });
  reportUsage(context, { model, usage, started, iteration: 0, pass: "synthesis", toolCallCount: calls.length });
  return { text, calls };
}

/** Repeats a request that fails for a passing reason, with a warning each time. */
export function retrying<T>({ signal, emit }: RequestContext, sleep: Sleep, request: () => Promise<T>): Promise<T> {
  return withRetries(request, {
    signal,
    sleep,
    onRetry: (...retry) => emit("warning", { message: retryNotice(...retry) }),
  });
}

/** The answer is one word, but a model that always thinks needs room for its reasoning. */
const ANSWER_BYTES = 1500;

/** Asks a multiple-choice question outside the history. Returns undefined if the answer is none of the choices. */
export async function askChoice(
  context: RequestContext,
  { model, sleep }: { model: Model; sleep: Sleep },
  question: Pick<ChatRequest, "system" | "tools" | "messages">,
  choices: readonly string[],
): Promise<string | undefined> {
  const request: ChatRequest = {
    ...question,
    effort: "low",
    temperature: 0,
    schema: { type: "string", enum: choices },
  };
  const { text } = await retrying(context, sleep, () => sideRequest(context, model, request, ANSWER_BYTES));
  return choiceIn(text, choices);
}

/** A server that ignores the schema returns the choice inside a sentence. */
export function choiceIn(reply: string, choices: readonly string[]): string | undefined {
  const words = reply.includes("```") ? [] : reply.toLowerCase().split(/[\s"'`*,:;!?()]+|\.(?!\S)/);
  const [only, another] = choices.filter((choice) =>
    words.includes(choice.toLowerCase()) || reply.trim() === JSON.stringify(choice)
  );
  return another ? undefined : only;
}
