// A scripted reply as Anthropic's Messages API and OpenAI's Responses API stream it.
import type { Reply } from "./scripted_model.ts";

const event = (frame: { type: string }) => `event: ${frame.type}\ndata: ${JSON.stringify(frame)}\n\n`;
const pieces = (text: string) => text.match(/[^]{1,7}/gu) ?? [];
const json = (args: unknown) => typeof args === "string" ? args : JSON.stringify(args);

export function messagesFrames(reply: Reply, tokens: number, turn: number): [string[], string] {
  const { reasoning, text, calls = [], cached = 0, written = 0, finish } = reply;
  const blocks: [object, object[]][] = [
    ...reasoning === undefined ? [] : [[{ type: "thinking", thinking: "", signature: "" }, [
      ...pieces(reasoning).map((thinking) => ({ type: "thinking_delta", thinking })),
      { type: "signature_delta", signature: `signed-${turn}` },
    ]] as [object, object[]]],
    ...text
      ? [[{ type: "text", text: "" }, pieces(text).map((text) => ({ type: "text_delta", text }))] as [object, object[]]]
      : [],
    ...calls.map(({ name, args }, index): [object, object[]] => [
      { type: "tool_use", id: `toolu_${turn}_${index}`, name, input: {} },
      pieces(json(args)).map((partial_json) => ({ type: "input_json_delta", partial_json })),
    ]),
  ];
  const usage = {
    input_tokens: Math.max(0, tokens - cached - written),
    cache_read_input_tokens: cached,
    cache_creation_input_tokens: written,
    output_tokens: 1,
  };
  const stop_reason = finish === "length" ? "max_tokens" : finish ?? (calls.length ? "tool_use" : "end_turn");
  const frames = [
    { type: "message_start", message: { role: "assistant", content: [], stop_reason: null, usage } },
    { type: "ping" },
    ...blocks.flatMap(([content_block, deltas], index) => [
      { type: "content_block_start", index, content_block },
      ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
      { type: "content_block_stop", index },
    ]),
  ];
  const end = [{ type: "message_delta", delta: { stop_reason }, usage: { input_tokens: null, output_tokens: 7 } }, {
    type: "message_stop",
  }];
  return [frames.map(event), end.map(event).join("")];
}

export function responsesFrames(reply: Reply, tokens: number, turn: number): [string[], string] {
  const { reasoning, text, calls = [], cached = 0, finish } = reply;
  const output = [
    ...reasoning === undefined ? [] : [
      {
        type: "reasoning",
        id: `rs_${turn}`,
        summary: [{ type: "summary_text", text: reasoning }],
        encrypted_content: `sealed-${turn}`,
      },
    ],
    ...text
      ? [{
        type: "message",
        phase: calls.length ? "commentary" : "final_answer",
        content: [{ type: "output_text", text }],
      }]
      : [],
    ...calls.map(({ name, args }, index) => ({
      type: "function_call",
      id: `fc_${turn}_${index}`,
      call_id: `call_${turn}_${index}`,
      name,
      arguments: json(args),
    })),
  ];
  const deltas = (type: string) =>
    type === "reasoning"
      ? pieces(reasoning!).map((delta) => ({ type: "response.reasoning_summary_text.delta", delta }))
      : type === "message"
      ? pieces(text!).map((delta) => ({ type: "response.output_text.delta", delta }))
      : [];
  const frames = [
    { type: "response.created", response: { status: "in_progress", error: null, output: [] } },
    ...output.flatMap((item) => [
      { type: "response.output_item.added", item: { type: item.type } },
      ...deltas(item.type),
      { type: "response.output_item.done", item },
    ]),
  ];
  const status = finish === "length" ? "incomplete" : "completed";
  const usage = { input_tokens: tokens, output_tokens: 7, input_tokens_details: { cached_tokens: cached } };
  const end = { type: `response.${status}`, response: { status, output, usage } };
  return [frames.map(event), event(end)];
}
