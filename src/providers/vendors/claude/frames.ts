// The schemas of claude's stream-json output. Unknown frames and blocks are ignored.
import * as z from "zod/mini";

const text = z.string();
const maybeText = z.nullish(text);
const count = z.catch(z.number(), 0);
const input = z.catch(z.record(text, z.unknown()), {});
const blocksOf = <T extends z.ZodMiniType>(block: T) => z.catch(z.array(z.catch(z.optional(block), undefined)), []);

const textBlock = z.object({ type: z.literal("text"), text });
const toolUse = z.object({ type: z.literal("tool_use"), id: text, name: text, input });
const toolResult = z.object({
  type: z.literal("tool_result"),
  tool_use_id: text,
  content: z.union([text, blocksOf(textBlock)]),
  is_error: z.nullish(z.boolean()),
});

const turnTokens = z.object({
  input_tokens: count,
  cache_creation_input_tokens: count,
  cache_read_input_tokens: count,
  output_tokens: count,
});

const modelTotals = z.object({
  inputTokens: count,
  cacheCreationInputTokens: count,
  cacheReadInputTokens: count,
  outputTokens: count,
});

const request = z.discriminatedUnion("subtype", [
  z.object({
    subtype: z.literal("can_use_tool"),
    tool_name: text,
    input,
    tool_use_id: maybeText,
    agent_id: maybeText,
  }),
  z.object({
    subtype: z.literal("hook_callback"),
    input: z.object({
      hook_event_name: maybeText,
      tool_name: text,
      tool_input: input,
      tool_response: z.optional(z.unknown()),
      tool_use_id: maybeText,
      agent_id: maybeText,
    }),
  }),
]);

const handshake = z.object({
  hooks_applied: z.nullish(z.boolean()),
  account: z.nullish(z.object({ apiKeySource: maybeText, apiProvider: maybeText })),
  models: blocksOf(
    z.object({ value: text, resolvedModel: maybeText, supportedEffortLevels: z.nullish(z.array(text)) }),
  ),
});

const frame = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("system"),
    subtype: text,
    session_id: maybeText,
    apiKeySource: maybeText,
    attempt: count,
  }),
  z.object({
    type: z.literal("stream_event"),
    parent_tool_use_id: maybeText,
    event: z.object({ delta: z.optional(z.object({ text: maybeText, thinking: maybeText })) }),
  }),
  z.object({
    type: z.literal("assistant"),
    parent_tool_use_id: maybeText,
    error: maybeText,
    message: z.object({ content: blocksOf(z.discriminatedUnion("type", [textBlock, toolUse])) }),
  }),
  z.object({ type: z.literal("user"), message: z.object({ content: blocksOf(toolResult) }) }),
  z.object({
    type: z.literal("rate_limit_event"),
    rate_limit_info: z.object({
      status: text,
      resetsAt: z.nullish(z.number()),
      utilization: z.nullish(z.number()),
      isUsingOverage: z.nullish(z.boolean()),
    }),
  }),
  // Only this frame ends a turn, so every field has a fallback.
  z.object({
    type: z.literal("result"),
    subtype: z.catch(text, ""),
    is_error: z.catch(z.boolean(), false),
    result: z.catch(text, ""),
    errors: z.catch(z.array(text), []),
    api_error_status: count,
    total_cost_usd: count,
    modelUsage: z.catch(z.record(text, modelTotals), {}),
    usage: z.catch(z.optional(turnTokens), undefined),
  }),
  // An unknown request still needs a reply.
  z.object({ type: z.literal("control_request"), request_id: text, request: z.catch(z.optional(request), undefined) }),
  z.object({
    type: z.literal("control_response"),
    response: z.object({ request_id: text, error: maybeText, response: z.catch(z.optional(handshake), undefined) }),
  }),
]);

export type Frame = z.infer<typeof frame>;
export type FrameOf<T extends Frame["type"]> = Extract<Frame, { type: T }>;
export type Handshake = z.infer<typeof handshake>;

export function readFrame(value: unknown): Frame | undefined {
  return frame.safeParse(value).data;
}
