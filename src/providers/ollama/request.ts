import type { ModelOptions } from "../../config/schema.ts";
import type { Effort } from "../../protocol/choices.ts";
import { fullText, imagesOf, type Message } from "../../protocol/messages.ts";
import type { ChatRequest } from "../model.ts";
import { flattenSchema } from "../tool_schema.ts";

export interface OllamaProfile {
  name: string;
  /** Sent as `num_ctx` with every request. */
  window: number;
  /** gpt-oss takes a level and ignores booleans; on a model that cannot think, `think` is an error. */
  thinking: "none" | "switch" | "levels";
  vision?: boolean;
  options: ModelOptions;
  keepLoadedMinutes?: number;
}

export function ollamaRequest(
  { system, tools, messages, effort, temperature, schema, wordsOnly, maxTokens }: ChatRequest,
  profile: OllamaProfile,
): object {
  return {
    model: profile.name,
    stream: true,
    // Left on, these make Ollama drop the oldest messages, the task first, and still answer 200.
    truncate: false,
    shift: false,
    keep_alive: profile.keepLoadedMinutes === undefined ? undefined : `${profile.keepLoadedMinutes}m`,
    format: schema,
    think: thinkLevel(profile, effort),
    options: {
      num_ctx: profile.window,
      num_predict: maxTokens ?? Math.floor(profile.window / 2),
      temperature: temperature ?? profile.options.temperature,
    },
    tools: tools.length
      ? tools.map((tool) => ({ type: "function", function: { ...tool, parameters: flattenSchema(tool.parameters) } }))
      : undefined,
    // Ollama itself ignores this, so a call may come all the same.
    tool_choice: wordsOnly && tools.length ? "none" : undefined,
    messages: [{ role: "system", content: system }, ...messages.map((message) => render(message, profile))],
  };
}

function thinkLevel({ thinking, options }: OllamaProfile, effort: Effort): boolean | string | undefined {
  if (thinking === "none") return undefined;
  const set = options.thinking;
  if (thinking === "switch") return set === undefined ? effort !== "low" : set !== false;
  const level = typeof set === "string" ? set : set === false ? "low" : effort;
  return level === "max" || level === "ultra" ? "high" : level;
}

function render(message: Message, { vision }: OllamaProfile): object {
  const images = vision && imagesOf(message).length ? imagesOf(message).map(({ base64 }) => base64) : undefined;
  switch (message.role) {
    case "user":
      return { role: "user", content: fullText(message), images };
    case "tool":
      return {
        role: "tool",
        content: fullText(message),
        images,
        tool_name: message.name,
        tool_call_id: message.callId,
      };
    case "assistant":
      return {
        role: "assistant",
        content: message.text,
        // A thinking model needs back the reasoning that led to a call; that of an answer is spent.
        ...(message.calls.length > 0 && {
          thinking: message.reasoning,
          tool_calls: message.calls.map(({ id, name, args }) => ({ id, function: { name, arguments: args } })),
        }),
      };
  }
}
