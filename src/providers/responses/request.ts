// Requests to OpenAI's Responses API. Nothing is stored on the server, so each request has the whole conversation.
import type { OpenAI } from "openai";
import { fullText, type Image, imagesOf, type Message } from "../../protocol/messages.ts";
import { renderParts } from "../api/reply_parts.ts";
import { digestOf, portableId, type Wire, type WireRequest } from "../api/wire.ts";
import { ResponseStream } from "./stream.ts";

type Item = OpenAI.Responses.ResponseInputItem;
type Reasoning = OpenAI.Responses.ResponseReasoningItem;

const CALL_ID = /^[\w-]{1,64}$/;
const LEVELS = ["none", "minimal", "low", "medium", "high", "xhigh", "max"] as const;
const PHASES = ["commentary", "final_answer"] as const;

export const responsesWire: Wire = {
  path: "/responses",
  body: responsesRequest,
  reader: (server, onDelta) => new ResponseStream(server, onDelta),
};

function responsesRequest(request: WireRequest): OpenAI.Responses.ResponseCreateParamsStreaming {
  const { system, tools, messages, schema, wordsOnly, temperature, level, profile, workarounds } = request;
  const effort = LEVELS.find((known) => known === level);
  const reasons = effort !== "none" && (effort !== undefined || !!profile.efforts?.length);
  const summary = reasons && !workarounds.has("no summary") && !workarounds.has("no effort") ? "auto" : undefined;
  return {
    model: profile.name,
    stream: true,
    store: false,
    reasoning: (effort ?? summary) && { effort, summary },
    include: reasons ? ["reasoning.encrypted_content"] : undefined,
    temperature: reasons ? undefined : temperature,
    max_output_tokens: profile.options.maxOutput,
    // Requests with one key go to the same machine, which has their cache.
    prompt_cache_key: workarounds.has("no cache key") ? undefined : `kolk-${digestOf(system + messages[0]?.text)}`,
    text: schema?.type === "object"
      ? { format: { type: "json_schema", name: "reply", schema, strict: false } }
      : undefined,
    tools: tools.length ? tools.map((tool) => ({ type: "function", ...tool, strict: false })) : undefined,
    tool_choice: wordsOnly && tools.length ? "none" : undefined,
    instructions: system,
    input: messages.flatMap(itemsOf),
  };
}

function itemsOf(message: Message): Item[] {
  if (message.role === "assistant") {
    return renderParts<Item>(message, {
      text: (content, { phase }) => (
        { type: "message", role: "assistant", content, phase: PHASES.find((known) => known === phase) }
      ),
      call: ({ id, name, args }) => (
        { type: "function_call", call_id: portableId(id, CALL_ID), name, arguments: JSON.stringify(args) }
      ),
      // Reasoning that compaction dropped must not come back as text.
      reasoning: (part) => part.encrypted_content || message.reasoning ? [part as Partial<Reasoning> as Reasoning] : [],
    });
  }
  const [text, images] = [fullText(message), imagesOf(message).map(imageOf)];
  const content = images.length ? [...images, { type: "input_text" as const, text }] : text;
  return message.role === "user"
    ? [{ type: "message", role: "user", content }]
    : [{ type: "function_call_output", call_id: portableId(message.callId, CALL_ID), output: content }];
}

function imageOf({ type, base64 }: Image): OpenAI.Responses.ResponseInputImage {
  return { type: "input_image", detail: "auto", image_url: `data:${type};base64,${base64}` };
}
