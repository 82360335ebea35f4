import type { Usage } from "../protocol/events.ts";
import { fullText, type Message, type PromptPrefix } from "../protocol/messages.ts";

// Each match is about as long as an efficient tokenizer's token, so the count errs on the low side.
const PIECE = /[A-Za-z]{1,8}|\d{1,3}|\s{2,16}|[^\sA-Za-z\d]{1,3}/g;
const TOKENS_PER_MESSAGE = 3;

/** Returns a low estimate, for use when the server reports no count. */
export function estimateTokens(text: string): number {
  let count = 0;
  for (const _ of text.matchAll(PIECE)) count++;
  return count;
}

export function estimatePrompt({ system, tools, messages }: PromptPrefix & { messages: readonly Message[] }): number {
  const texts = messages.map((message) =>
    message.role === "assistant" && message.calls.length
      ? message.text + JSON.stringify(message.calls)
      : fullText(message)
  );
  return [system, JSON.stringify(tools), ...texts].reduce(
    (sum, text) => sum + estimateTokens(text) + TOKENS_PER_MESSAGE,
    0,
  );
}

/** For a request whose reply broke off, or came without counts. */
export function estimateUsage(request: Parameters<typeof estimatePrompt>[0], written: string): Usage {
  return { input_tokens: estimatePrompt(request), output_tokens: estimateTokens(written), cost_usd: 0 };
}
