// A scripted reply as server-sent events, on the two OpenAI wires.

export interface ToolCall {
  tool: string;
  args: Record<string, unknown>;
}

/** `promptTokens` is the count that goes with it. */
export type Reply = (ToolCall | { text: string }) & { promptTokens?: number };

/** Chat completions, which kolk and pi speak. */
export function chatFrames(reply: Reply, id: string, model: string): string[] {
  const deltas = "text" in reply ? pieces(reply.text).map((content) => ({ content })) : callDeltas(reply, id);
  const { promptTokens = 1000 } = reply;
  const chunks = [
    ...[{ role: "assistant", content: "" }, ...deltas].map((delta) => ({ choices: [{ index: 0, delta }] })),
    { choices: [{ index: 0, delta: {}, finish_reason: "text" in reply ? "stop" : "tool_calls" }] },
    { choices: [], usage: { prompt_tokens: promptTokens, completion_tokens: 10, total_tokens: promptTokens + 10 } },
  ];
  const head = { id: `chat_${id}`, object: "chat.completion.chunk", created: 1, model };
  return [...chunks.map((chunk) => `data: ${JSON.stringify({ ...head, ...chunk })}\n\n`), "data: [DONE]\n\n"];
}

function callDeltas({ tool, args }: ToolCall, id: string): object[] {
  return [
    { id: `call_${id}`, type: "function", function: { name: tool, arguments: "" } },
    ...pieces(JSON.stringify(args)).map((piece) => ({ function: { arguments: piece } })),
  ].map((call) => ({ tool_calls: [{ index: 0, ...call }] }));
}

/** The Responses API, the only wire that Codex speaks. */
export function responsesFrames(reply: Reply, id: string): string[] {
  const response = { id: `resp_${id}` };
  const usage = { input_tokens: 1000, output_tokens: 10, total_tokens: 1010 };
  return [
    { type: "response.created", response },
    ...("text" in reply ? messageEvents(reply.text, id) : callEvents(reply, id)),
    { type: "response.completed", response: { ...response, usage } },
  ].map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
}

type ResponsesEvent = { type: string } & Record<string, unknown>;

function messageEvents(text: string, id: string): ResponsesEvent[] {
  const item = { type: "message", id: `msg_${id}`, role: "assistant" };
  return [
    { type: "response.output_item.added", item: { ...item, content: [] } },
    ...pieces(text).map((delta) => ({ type: "response.output_text.delta", item_id: item.id, delta })),
    { type: "response.output_item.done", item: { ...item, content: [{ type: "output_text", text }] } },
  ];
}

function callEvents({ tool, args }: ToolCall, id: string): ResponsesEvent[] {
  const item = { type: "function_call", id: `fc_${id}`, call_id: `call_${id}`, name: tool };
  const json = JSON.stringify(args);
  return [
    { type: "response.output_item.added", item: { ...item, arguments: "" } },
    ...pieces(json).map((delta) => ({ type: "response.function_call_arguments.delta", item_id: item.id, delta })),
    { type: "response.output_item.done", item: { ...item, arguments: json } },
  ];
}

/** About the size of a token. */
function pieces(text: string): string[] {
  return text.match(/.{1,6}/gsu) ?? [];
}
