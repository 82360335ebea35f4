// Requests to Anthropic's Messages API.
import type { Anthropic } from "@anthropic-ai/sdk";
import type { Effort } from "../../protocol/choices.ts";
import { type AssistantMessage, fullText, imagesOf, type Message } from "../../protocol/messages.ts";
import { renderParts } from "../api/reply_parts.ts";
import { outputTokens, portableId, type Wire, type WireRequest } from "../api/wire.ts";
import { MessageStream } from "./stream.ts";

type Block = Anthropic.ContentBlockParam;
/** Current Claude models take no temperature, so the SDK has none, but older ones and other servers do. */
type Body = Anthropic.MessageCreateParamsStreaming & { temperature?: number };

interface Turn {
  role: "user" | "assistant";
  content: Block[];
}

const CACHED = { cache_control: { type: "ephemeral" } } as const;
const CALL_ID = /^[\w-]+$/;
const LEVELS = ["low", "medium", "high", "xhigh", "max"] as const;
/** The models before adaptive thinking must be given a number of tokens. */
const BUDGETS: Record<Effort, number> = { low: 0, medium: 10_000, high: 24_000, max: 48_000, ultra: 96_000 };
const MIN_BUDGET = 1024;
/** Every model accepts this limit. */
const SAFE_OUTPUT = 4096;

export const messagesWire: Wire = {
  path: "/messages",
  body: messagesRequest,
  reader: (server, onDelta) => new MessageStream(server, onDelta),
};

/** It has no `tool_choice`, because a change of that empties the cache, and no schema, because few are accepted. */
function messagesRequest(request: WireRequest): Body {
  const { system, tools, messages, level, temperature, profile, workarounds } = request;
  const max_tokens = workarounds.has("no output limit") ? SAFE_OUTPUT : outputTokens(request);
  const thinking = thinkingFor(request, max_tokens);
  const effort = LEVELS.find((known) => known === (level === "none" ? "low" : level));
  return {
    model: profile.name,
    stream: true,
    max_tokens,
    thinking,
    output_config: effort && { effort },
    temperature: thinking ? undefined : temperature,
    tools: tools.length
      ? tools.map(({ name, description, parameters }) => (
        { name, description, input_schema: { ...parameters, type: "object" } }
      ))
      : undefined,
    system: [{ type: "text", text: system, ...CACHED }],
    messages: withCacheMarks(turnsOf(messages)),
  };
}

function thinkingFor({ profile, effort, workarounds }: WireRequest, maxTokens: number): Body["thinking"] {
  const { thinking: wanted } = profile.options;
  if (!profile.thinking || wanted === false || workarounds.has("no effort")) return undefined;
  if (profile.thinking === "adaptive") return { type: "adaptive", display: "summarized" };
  const budget = Math.min(BUDGETS[typeof wanted === "string" ? wanted : effort], Math.floor(maxTokens * 3 / 4));
  return budget < MIN_BUDGET ? undefined : { type: "enabled", budget_tokens: budget };
}

/** All the results of a round must be in one user message. */
function turnsOf(messages: readonly Message[]): Turn[] {
  const turns: Turn[] = [];
  for (const message of messages) {
    const role = message.role === "assistant" ? "assistant" : "user";
    const content = blocksOf(message);
    const last = turns.at(-1);
    if (last?.role === role) last.content.push(...content);
    else if (content.length) turns.push({ role, content });
  }
  return turns;
}

function blocksOf(message: Message): Block[] {
  if (message.role === "assistant") return replyBlocks(message);
  const images = imagesOf(message).map(({ type, base64: data }): Anthropic.ImageBlockParam => (
    { type: "image", source: { type: "base64", media_type: type as Anthropic.Base64ImageSource["media_type"], data } }
  ));
  // The API rejects a blank text block.
  const content = [...images, {
    type: "text" as const,
    text: fullText(message).trim() ? fullText(message) : "(empty)",
  }];
  return message.role === "user"
    ? content
    : [{ type: "tool_result", tool_use_id: portableId(message.callId, CALL_ID), content, is_error: !message.ok }];
}

function replyBlocks(message: AssistantMessage): Block[] {
  return renderParts<Block>(message, {
    text: (text) => ({ type: "text", text }),
    call: ({ id, name, args }) => ({ type: "tool_use", id: portableId(id, CALL_ID), name, input: args }),
    reasoning({ type, thinking, signature, data }): Block[] {
      if (type === "redacted_thinking") return [{ type, data: String(data) }];
      // Reasoning that compaction dropped must not come back.
      if (thinking && !message.reasoning) return [];
      return [{ type: "thinking", thinking: String(thinking), signature: String(signature) }];
    },
  });
}

/**
 * The mark on the last message writes the cache. The API looks back only 20 blocks from a mark, and a round can have
 * more, so the end of the previous request is marked too.
 */
function withCacheMarks(turns: Turn[]): Turn[] {
  const ends = turns.filter(({ role }) => role === "user").slice(-2);
  return turns.map((turn) => {
    const last = turn.content.at(-1);
    const isMarked = ends.includes(turn) && (last?.type === "text" || last?.type === "tool_result");
    return isMarked ? { ...turn, content: turn.content.with(-1, { ...last, ...CACHED }) } : turn;
  });
}
