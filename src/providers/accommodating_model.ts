import { fullText, type Message, type ToolSpec } from "../protocol/messages.ts";
import { ProviderError } from "./errors.ts";
import type { ChatRequest, Model, OnDelta, Reply } from "./model.ts";

/**
 * Makes do with what a server cannot do. Where it takes no tools they are described in the prompt, and the calls
 * come back as text. Where it refuses a schema for the reply, it is asked without.
 */
export class AccommodatingModel implements Model {
  readonly name: string;
  window: number;
  #takesSchemas = true;

  constructor(private readonly model: Model, private takesTools: boolean) {
    this.name = model.name;
    this.window = model.window;
  }

  narrow(window: number): void {
    this.window = Math.min(this.window, window);
  }

  async chat(request: ChatRequest, onDelta: OnDelta, signal: AbortSignal): Promise<Reply> {
    const schema = this.#takesSchemas ? request.schema : undefined;
    const sent = { ...(this.takesTools ? request : withToolsAsText(request)), schema };
    try {
      return await this.model.chat(sent, onDelta, signal);
    } catch (error) {
      if (!(error instanceof ProviderError)) throw error;
      if (error.fault === "no_tools" && sent.tools.length) this.takesTools = false;
      else if (schema && (error.fault === "rejected" || error.fault === "transient")) this.#takesSchemas = false;
      else throw error;
      return this.chat(request, onDelta, signal);
    }
  }
}

/** Uses the Hermes form, which more models have seen than any other. */
function withToolsAsText(request: ChatRequest): ChatRequest {
  const { system, tools, messages } = request;
  const rendered: Message[] = [];
  messages.forEach((message, index) => {
    const text = asText(message);
    const last = rendered.at(-1);
    // The results of one round are one message, so that the roles alternate.
    if (last && message.role === "tool" && messages[index - 1]?.role === "tool") last.text += `\n${text}`;
    else if (message.role === "user") rendered.push(message);
    else rendered.push(message.role === "assistant" ? { role: "assistant", text, calls: [] } : { role: "user", text });
  });
  return {
    ...request,
    system: tools.length ? `${system}\n\n${describe(tools)}` : system,
    tools: [],
    messages: rendered,
  };
}

function describe(tools: readonly ToolSpec[]): string {
  return [
    "Your tools:",
    ...tools.map((tool) => JSON.stringify(tool)),
    "To call one, write exactly this, then stop and wait for the result:",
    '<tool_call>{"name": "tool name", "arguments": {"argument": "value"}}</tool_call>',
  ].join("\n");
}

function asText(message: Message): string {
  if (message.role === "tool") return `<tool_response>\n${fullText(message)}\n</tool_response>`;
  const calls = message.role === "assistant" ? message.calls : [];
  const written = calls.map(({ name, args }) => `<tool_call>${JSON.stringify({ name, arguments: args })}</tool_call>`);
  return [message.text, ...written].filter(Boolean).join("\n");
}
