import type { Message, PromptPrefix } from "../../protocol/messages.ts";
import { tokensIn } from "../../tools/output.ts";
import type { History } from "../history.ts";
import { messagesTokens, requestTokens } from "./measure.ts";

/** Where the next request's tokens go. A server counts only the whole, which is shared out by estimate. */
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
