// Requests to the Chat Completions API, which nearly every server offers in some dialect.
import {
  type AssistantMessage,
  type Attachment,
  attachmentsOf,
  fullText,
  imagesOf,
  type Message,
} from "../../protocol/messages.ts";
import { outputTokens, portableId, type Wire, type WireRequest } from "../api/wire.ts";
import { samplingOf } from "../families.ts";
import { SERVICES } from "../hosted/known_services.ts";
import { isReadable } from "./reasoning_details.ts";
import { CompletionStream } from "./stream.ts";

interface WireMessage {
  role: string;
  content: string | object[];
  tool_call_id?: string;
  tool_calls?: object[];
}

/** The placeholder signature that Gemini accepts for a call made by another model. */
const UNSIGNED = { google: { thought_signature: "skip_thought_signature_validator" } };
const MISTRAL_ID = /^[a-z\d]{9}$/i;

export const chatWire: Wire = {
  path: "/chat/completions",
  body: chatRequest,
  reader: (server, onDelta, { onProgress }) => new CompletionStream(server, onDelta, onProgress),
};

function chatRequest(request: WireRequest): object {
  const { system, tools, messages, schema, wordsOnly, temperature, level, workarounds, profile } = request;
  const { name, service, isLlama, options } = profile;
  const rendered = [
    { role: "system", content: system },
    ...withImagesShown(messages).map((message) => render(message, request)),
  ];
  const needsLimit = options.maxOutput || (service && SERVICES[service].hasShortReplies);
  return {
    model: name,
    stream: true,
    stream_options: workarounds.has("no usage") ? undefined : { include_usage: true },
    response_format: schema && { type: "json_schema", json_schema: { name: "call", schema } },
    ...samplingOf(options, temperature),
    max_tokens: needsLimit && !workarounds.has("no output limit") ? outputTokens(request) : undefined,
    ...isLlama && { return_progress: true, reasoning_budget_tokens: request.thinkingBudget },
    ...service === "openrouter" ? level && { reasoning: { effort: level } } : { reasoning_effort: level },
    tools: tools.length ? tools.map((tool) => ({ type: "function", function: tool })) : undefined,
    tool_choice: wordsOnly && tools.length ? "none" : undefined,
    messages: profile.needsCacheMarks ? withCacheMarks(rendered) : rendered,
  };
}

/** Tool results cannot contain images in this API, so a round's images follow in a user message. */
function withImagesShown(messages: readonly Message[]): Message[] {
  const waiting: Attachment[] = [];
  return messages.flatMap((message, index): Message[] => {
    if (message.role === "tool") waiting.push(...attachmentsOf(message).filter(({ image }) => image));
    if (!waiting.length || messages[index + 1]?.role === "tool") return [message];
    return [message, { role: "user", text: "These belong to the results above.", attached: waiting.splice(0) }];
  });
}

function render(message: Message, request: WireRequest): WireMessage {
  const { service } = request.profile;
  const idOf = (id: string): string => service === "mistral" ? portableId(id, MISTRAL_ID) : id;
  const text = fullText(message);
  switch (message.role) {
    case "user": {
      const images = imagesOf(message)
        .map(({ type, base64 }) => ({ type: "image_url", image_url: { url: `data:${type};base64,${base64}` } }));
      return { role: "user", content: images.length ? [...images, { type: "text", text }] : text };
    }
    case "tool":
      return { role: "tool", tool_call_id: idOf(message.callId), content: text };
    case "assistant": {
      const tool_calls = message.calls.map(({ id, name, args }, index) => ({
        id: idOf(id),
        type: "function",
        function: { name, arguments: JSON.stringify(args) },
        extra_content: message.sealed?.signatures[index] ?? (service === "google" && !index ? UNSIGNED : undefined),
      }));
      return {
        role: "assistant",
        content: text,
        ...tool_calls.length && { tool_calls },
        ...reasoningOf(message, request),
      };
    }
  }
}

/** A thinking model needs the reasoning behind its calls, in the field in which it came. */
function reasoningOf({ sealed, reasoning, calls, text }: AssistantMessage, { workarounds }: WireRequest): object {
  if (workarounds.has("all reasoning")) return { reasoning_content: sealed && reasoning || " " };
  if (!sealed || !calls.length) return {};
  // Reasoning that compaction dropped must not come back through the details.
  const details = sealed.details.filter((detail) => reasoning || !isReadable(detail));
  if (details.length) return { reasoning_details: details };
  if (!reasoning || !sealed.field) return {};
  if (sealed.field !== "content") return { [sealed.field]: reasoning };
  const thinking = { type: "thinking", thinking: [{ type: "text", text: reasoning }] };
  return { content: [thinking, ...text ? [{ type: "text", text }] : []] };
}

/** The mark on the last message writes the cache; the mark at the end of the previous request reads it. */
function withCacheMarks(messages: WireMessage[]): WireMessage[] {
  const ends = [0, messages.findLastIndex(({ role }) => role === "assistant") - 1, messages.length - 1];
  return messages.map((message, index) => {
    const { content } = message;
    // Empty text must not carry a cache mark.
    if (!ends.includes(index) || !content.length) return message;
    const parts = typeof content === "string" ? [{ type: "text", text: content }] : content;
    return { ...message, content: parts.with(-1, { ...parts.at(-1), cache_control: { type: "ephemeral" } }) };
  });
}
