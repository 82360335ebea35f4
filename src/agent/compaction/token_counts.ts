import type { Settings } from "../../config/schema.ts";
import { fullText, imagesOf, type Message, type PromptPrefix } from "../../protocol/messages.ts";
import { tokensIn } from "../../tools/output.ts";
import type { History } from "../history.ts";

/** What a chat template puts around a message. */
const FRAME_TOKENS = 5;
/** An image costs from a few hundred to a few thousand tokens. The server's count corrects this guess. */
const IMAGE_TOKENS = 1000;
const SHARE = { betweenTurns: 0.6, inTurn: 0.75 };

/** The sizes in tokens past which a request is compacted first. */
export function thresholds(window: number, settings: Settings["session"]): { betweenTurns: number; inTurn: number } {
  const set = settings?.compactionThreshold;
  // The setting may exceed the default share, but a reply always needs some room.
  const betweenTurns = Math.floor(Math.min(set ?? window * SHARE.betweenTurns, window * 7 / 8));
  return { betweenTurns, inTurn: Math.max(betweenTurns, Math.floor(window * SHARE.inTurn)) };
}

/** An estimate that errs high. */
export function messageTokens(message: Message): number {
  const calls = message.role === "assistant" && message.calls.length
    ? JSON.stringify(message.calls) + (message.reasoning ?? "")
    : "";
  return tokensIn(fullText(message) + calls) + imagesOf(message).length * IMAGE_TOKENS + FRAME_TOKENS;
}

export function messagesTokens(messages: readonly Message[]): number {
  return messages.reduce((sum, message) => sum + messageTokens(message), 0);
}

export function prefixTokens({ system, tools }: PromptPrefix): number {
  return tokensIn(system + JSON.stringify(tools));
}

/** The size of the next request: the server's last count, and an estimate of only what came since. */
export function requestTokens({ count, messages }: History, prefix: PromptPrefix): number {
  return Math.round((count?.tokens ?? prefixTokens(prefix)) + messagesTokens(messages.slice(count?.messages)));
}

/** Splits the next request's tokens by category. The server counts only the total, so the shares are estimates. */
export function breakdown(history: History, prefix: PromptPrefix): [part: string, tokens: number][] {
  const { messages, branch: { nodes } } = history;
  const summary = messages.slice(0, messages.length - nodes.length);
  const own = messages.slice(summary.length);
  const of = (role: Message["role"]): number => messagesTokens(own.filter((message) => message.role === role));
  const parts = Object.entries({
    "system prompt": tokensIn(prefix.system),
    "tools": prefix.tools.length && tokensIn(JSON.stringify(prefix.tools)),
    "summary": messagesTokens(summary),
    "prompts": of("user"),
    "replies and calls": of("assistant"),
    "tool output": of("tool"),
  }).filter(([, tokens]) => tokens > 0);
  const scale = requestTokens(history, prefix) / parts.reduce((sum, [, tokens]) => sum + tokens, 0);
  return parts.map(([part, tokens]) => [part, Math.round(tokens * scale)]);
}
