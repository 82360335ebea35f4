import { attachmentsOf, fullText, type Message, type ToolSpec } from "../protocol/messages.ts";
import { listed } from "../util/text.ts";
import { ProviderError } from "./errors.ts";
import type { ChatRequest, Model, OnDelta, Reply } from "./model.ts";

const MAX_SUSPECTS = 20;

/**
 * Works around features that a server lacks. If it rejects tools, they are described in the prompt and calls come back
 * as text. If it rejects a response schema or an MCP tool's schema, the request is retried without that schema.
 */
export class CompatModel implements Model {
  readonly name: string;
  window: number;
  #takesSchemas = true;
  readonly #rejectedTools = new Set<string>();

  constructor(private readonly model: Model, private takesTools: boolean) {
    this.name = model.name;
    this.window = model.window;
  }

  narrow(window: number): void {
    this.window = Math.min(this.window, window);
  }

  async chat(request: ChatRequest, onDelta: OnDelta, signal: AbortSignal): Promise<Reply> {
    const schema = this.#takesSchemas ? request.schema : undefined;
    const sent = { ...(this.takesTools ? without(this.#rejectedTools, request) : withToolsAsText(request)), schema };
    try {
      return await this.model.chat(sent, onDelta, signal);
    } catch (error) {
      if (!(error instanceof ProviderError)) throw error;
      if (error.fault === "no_tools" && sent.tools.length) {
        this.takesTools = false;
        return this.chat(request, onDelta, signal);
      }
      if (schema && (error.fault === "rejected" || error.fault === "transient")) {
        // llama.cpp rejects a schema with a 500. A busy server or a broken stream may accept it next time.
        if (error.fault === "rejected" || error.facts.status === 500) this.#takesSchemas = false;
        return this.chat({ ...request, schema: undefined }, onDelta, signal);
      }
      const blamed = toolsBlamedBy(error, sent.tools);
      if (!blamed.length) throw error;
      const culprit = await this.#findRejectedTool(blamed, request, onDelta, signal);
      for (const name of culprit ? [culprit.name] : blamed) this.#rejectedTools.add(name);
      const names = listed([...this.#rejectedTools]);
      const notice =
        `The server rejected an MCP tool's schema. These tools are available only through 'use': ${names}.`;
      // After several rejections, the last notice names all the tools.
      const reply = culprit?.reply ?? await this.chat(request, onDelta, signal);
      return { ...reply, notice: reply.notice ?? notice };
    }
  }

  /** llama.cpp does not say which schema it rejects. Rejections are fast, so each suspect is removed in turn. */
  async #findRejectedTool(
    suspects: string[],
    request: ChatRequest,
    onDelta: OnDelta,
    signal: AbortSignal,
  ): Promise<{ name: string; reply: Reply } | undefined> {
    if (suspects.length < 2 || suspects.length > MAX_SUSPECTS) return undefined;
    for (const name of suspects) {
      const sent = { ...without(new Set([...this.#rejectedTools, name]), request), schema: undefined };
      try {
        return { name, reply: await this.model.chat(sent, onDelta, signal) };
      } catch (error) {
        if (!(error instanceof ProviderError) || !toolsBlamedBy(error, request.tools).length) throw error;
      }
    }
    return undefined;
  }
}

/** Removes rejected tools and tells the model, whose system prompt assumed that they were loaded. */
function without(refused: ReadonlySet<string>, request: ChatRequest): ChatRequest {
  const { gone, tools = [] } = Object.groupBy(request.tools, ({ name }) => refused.has(name) ? "gone" : "tools");
  if (!gone) return request;
  const system = `${request.system}\n\nReach these through use: ${gone.map(({ name }) => name).join(", ")}`;
  return { ...request, system, tools };
}

/** Returns the MCP tools that may have caused a grammar error. One bad schema would fail every request. */
function toolsBlamedBy({ fault, message }: ProviderError, tools: readonly ToolSpec[]): string[] {
  if ((fault !== "rejected" && fault !== "transient") || !/schema|grammar|unmarshal/i.test(message)) return [];
  const foreign = tools.map(({ name }) => name).filter((name) => name.startsWith("mcp__"));
  const named = foreign.filter((name) => message.split(/[^\w-]/).includes(name));
  return named.length ? named : foreign;
}

/** Uses the Hermes format, which most models have been trained on. */
function withToolsAsText(request: ChatRequest): ChatRequest {
  const { system, tools, messages } = request;
  const rendered: Message[] = [];
  messages.forEach((message, index) => {
    const text = asText(message);
    const last = rendered.at(-1);
    // The attachments' text is already in `text`.
    const images = attachmentsOf(message).flatMap((one) => one.image ? { ...one, text: "" } : []);
    if (message.role === "user") rendered.push(message);
    else if (message.role === "assistant") rendered.push({ role: "assistant", text, calls: [] });
    else if (last?.role === "user" && messages[index - 1]?.role === "tool") {
      // A round's results are joined into one message, so that the roles alternate.
      last.text += `\n${text}`;
      last.attached?.push(...images);
    } else rendered.push({ role: "user", text, attached: images });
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
