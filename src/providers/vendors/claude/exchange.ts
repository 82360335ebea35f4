import type { Usage } from "../../../protocol/events.ts";
import { scrubStrings } from "../../../safety/scrubber.ts";
import { randomId } from "../../../util/ids.ts";
import type { JsonLinesProcess } from "../json_lines_process.ts";
import { usageSince, type VendorListener, type VendorPrompt, type VendorThread } from "../vendor.ts";
import { callOf, statusIn, unwrapCommand, wrapCommand } from "./calls.ts";
import { checkBilling, type FailureHints } from "./failure.ts";
import { type Frame, type FrameOf, readFrame } from "./frames.ts";
import { send } from "./handshake.ts";

/** Sends one prompt to a running `claude` and handles its frames until the result arrives. */
export class ClaudeExchange {
  readonly hints: FailureHints = {};
  readonly #commands = new Set<string>();

  constructor(
    private readonly child: JsonLinesProcess,
    private readonly listener: VendorListener,
    private thread: VendorThread,
  ) {}

  begin({ text, images }: VendorPrompt): void {
    const pictures = images.map(({ type, base64 }) => (
      { type: "image", source: { type: "base64", media_type: type, data: base64 } }
    ));
    const content = pictures.length ? [...pictures, { type: "text", text }] : text;
    send(this.child, { type: "user", message: { role: "user", content }, parent_tool_use_id: null });
  }

  /** May be called again after a cancellation, to read the remaining frames. */
  async result(signal: AbortSignal): Promise<FrameOf<"result">> {
    for (let value; (value = await this.child.next(signal));) {
      const frame = readFrame(value);
      if (frame?.type === "result") return this.#count(frame);
      if (frame?.type === "control_request") await this.#reply(frame);
      else if (frame) this.#onFrame(frame);
    }
    throw await this.child.failure();
  }

  #onFrame(frame: Frame): void {
    const { listener } = this;
    switch (frame.type) {
      case "system":
        if (frame.subtype === "api_retry") {
          listener.notice(`claude got no response and is retrying (attempt ${frame.attempt}).`);
        }
        if (frame.subtype !== "init") return;
        checkBilling(frame.apiKeySource);
        return listener.thread(this.thread = { ...this.thread, id: frame.session_id ?? this.thread.id });
      case "stream_event": {
        const { text, thinking } = !frame.parent_tool_use_id && frame.event.delta || {};
        if (thinking) listener.delta("reasoning", thinking);
        return text ? listener.delta("text", text) : undefined;
      }
      case "assistant":
        return this.#onAssistant(frame);
      case "user":
        for (const { tool_use_id: id, content, is_error } of frame.message.content.filter((block) => !!block)) {
          const text = typeof content === "string"
            ? content
            : content.map((part) => part?.text ?? "[no text]").join("\n");
          const ending = this.#commands.has(id) ? statusIn(text) : { status: "ok" } as const;
          listener.result({ id, text, ...is_error ? { status: "failed" } : ending });
        }
        return;
      case "rate_limit_event": {
        const { status, resetsAt, utilization, isUsingOverage } = frame.rate_limit_info;
        this.hints.rejected = status === "rejected" ? { resetsAt } : undefined;
        if (isUsingOverage) {
          return listener.notice("The plan's limit is reached, so claude is continuing with paid extra usage.");
        }
        const used = utilization ? `: ${Math.floor(utilization * 20) * 5}% or more is used` : "";
        if (status === "allowed_warning") listener.notice(`The Claude plan is near a limit${used}.`);
      }
    }
  }

  #onAssistant({ parent_tool_use_id: parent, error, message }: FrameOf<"assistant">): void {
    // This text comes from the CLI rather than the model, and is repeated in the result.
    if (error) {
      if (!parent) this.hints.error = error;
      return;
    }
    for (const block of message.content) {
      if (block?.type === "tool_use") this.listener.call(callOf(block.id, block.name, block.input, Boolean(parent)));
      if (block?.type === "text" && !parent) this.listener.text(block.text);
    }
  }

  async #reply({ request_id, request }: FrameOf<"control_request">): Promise<void> {
    const reply = (response: object): void =>
      send(this.child, { type: "control_response", response: { request_id, ...response } });
    if (!request) return reply({ subtype: "error", error: "kolk does not support this request." });
    if (request.subtype === "hook_callback" && request.input.hook_event_name === "PostToolUse") {
      const updatedToolOutput = scrubStrings(request.input.tool_response, this.listener.mask);
      const hookSpecificOutput = { hookEventName: "PostToolUse", updatedToolOutput };
      return reply({ subtype: "success", response: { hookSpecificOutput } });
    }
    const doubted = request.subtype === "can_use_tool";
    const { tool_name, tool_input, tool_use_id, agent_id } = doubted
      ? { ...request, tool_input: request.input }
      : request.input;
    const input = unwrapCommand(tool_input);
    const updatedInput = wrapCommand(tool_name, input);
    let refusal: string | undefined = "The turn was interrupted.";
    try {
      const call = callOf(tool_use_id ?? randomId(12), tool_name, input, Boolean(agent_id));
      if (call.name === "bash") this.#commands.add(call.id);
      refusal = await this.listener.permit(call, doubted);
    } finally {
      const decision = refusal === undefined ? "allow" : "deny";
      const hook = { hookEventName: "PreToolUse", permissionDecision: decision, permissionDecisionReason: refusal };
      const details = refusal === undefined ? { updatedInput } : { message: refusal };
      reply({
        subtype: "success",
        response: doubted
          ? { behavior: decision, ...details }
          : { hookSpecificOutput: { ...hook, ...refusal === undefined && { updatedInput } } },
      });
    }
  }

  #count(result: FrameOf<"result">): FrameOf<"result"> {
    const { id, totals: before } = this.thread;
    const totals = totalsAfter(result, before);
    const usage = usageSince(totals, before);
    if (!usage.input_tokens && !usage.output_tokens) return result;
    this.listener.thread({ id, totals });
    this.listener.usage(usage);
    return result;
  }
}

/** The cost and `modelUsage` cover the whole thread. `usage` covers only this turn, and excludes subagents. */
function totalsAfter({ modelUsage, usage, total_cost_usd: cost_usd }: FrameOf<"result">, before: Usage): Usage {
  const models = Object.values(modelUsage);
  const sum = (of: (model: typeof models[number]) => number): number => models.reduce((all, one) => all + of(one), 0);
  if (models.length) {
    const input_tokens = sum((one) => one.inputTokens + one.cacheCreationInputTokens + one.cacheReadInputTokens);
    return { input_tokens, output_tokens: sum((one) => one.outputTokens), cost_usd };
  }
  if (!usage) return before;
  const input = usage.input_tokens + usage.cache_creation_input_tokens + usage.cache_read_input_tokens;
  return {
    input_tokens: before.input_tokens + input,
    output_tokens: before.output_tokens + usage.output_tokens,
    cost_usd,
  };
}
