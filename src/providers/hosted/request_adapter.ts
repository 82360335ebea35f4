import type { ModelOptions } from "../../config/schema.ts";
import type { Effort } from "../../protocol/choices.ts";
import type { ProviderError } from "../errors.ts";
import type { ChatRequest } from "../model.ts";
import type { ServiceName } from "../model_reference.ts";
import type { RequestAdapter, WireMessage } from "../openai/request.ts";
import { stepDown } from "../reasoning_levels.ts";
import type { HostedModel } from "./model_list.ts";

const LEVEL_OF: Record<Effort, string> = { low: "low", medium: "medium", high: "high", max: "xhigh", ultra: "xhigh" };
/** Anthropic counts the requested `max_tokens` against the rate limit. */
const MAX_REPLY_TOKENS = 32_000;
/** The placeholder signature that Gemini accepts for a call made by another model. */
const UNSIGNED = { google: { thought_signature: "skip_thought_signature_validator" } };

/** Adapts OpenAI-compatible requests to the requirements of one hosted model. */
export class ServiceRequestAdapter implements RequestAdapter {
  #thinking: "asked" | "none" | "unsaid" = "asked";
  #takesTemperature = true;

  constructor(
    private readonly service: ServiceName,
    private readonly model: HostedModel,
    private readonly options: ModelOptions,
  ) {}

  fields({ effort }: ChatRequest): object {
    const { service, model: { longestReply } } = this;
    const level = this.#level(effort);
    return {
      chat_template_kwargs: undefined,
      reasoning_effort: service === "openrouter" ? undefined : level,
      reasoning: service === "openrouter" && level ? { effort: level } : undefined,
      max_tokens: service === "anthropic" && longestReply ? Math.min(longestReply, MAX_REPLY_TOKENS) : undefined,
      ...!this.#takesTemperature && { temperature: undefined },
    };
  }

  messages(messages: WireMessage[]): WireMessage[] {
    if (this.service === "google") return messages.map(withSignature);
    if (!this.model.needsCacheMarks) return messages;
    // The mark on the last message writes the cache; the mark at the end of the previous request reads it.
    const lastReply = messages.findLastIndex(({ role }) => role === "assistant");
    const ends = [0, lastReply - 1, messages.length - 1];
    return messages.map((message, index) => ends.includes(index) ? withCacheMark(message) : message);
  }

  relax({ fault, message }: ProviderError): string | undefined {
    if (fault !== "rejected") return undefined;
    if (this.#takesTemperature && /temperature/i.test(message)) {
      this.#takesTemperature = false;
      return `${this.model.name} does not accept a temperature, so none is sent.`;
    }
    if (this.#thinking === "unsaid" || !/reasoning|thinking.?(?:level|budget)/i.test(message)) return undefined;
    // OpenAI's newer models accept tools in chat completions only with reasoning off.
    this.#thinking = this.#thinking === "asked" && /effort to .none./.test(message) ? "none" : "unsaid";
    return this.#thinking === "none"
      ? `${this.model.name} supports tools here only with thinking off, so thinking is disabled.`
      : `${this.model.name} does not accept this thinking level, so its default is used.`;
  }

  #level(effort: Effort): string | undefined {
    const { options: { thinking }, model: { efforts } } = this;
    if (this.#thinking !== "asked") return this.#thinking === "none" ? "none" : undefined;
    if (thinking === false) return efforts.length ? "none" : undefined;
    const wanted = LEVEL_OF[typeof thinking === "string" ? thinking : effort];
    const nearest = stepDown(wanted, efforts.filter((level) => level !== "none"));
    return nearest ?? (typeof thinking === "string" ? thinking : undefined);
  }
}

function withSignature(message: WireMessage): WireMessage {
  const [first, ...others] = message.tool_calls ?? [];
  return first
    ? { ...message, tool_calls: [{ ...first, extra_content: first.extra_content ?? UNSIGNED }, ...others] }
    : message;
}

function withCacheMark(message: WireMessage): WireMessage {
  const { content } = message;
  // Empty text must not carry a cache mark.
  if (!content.length) return message;
  const parts = typeof content === "string" ? [{ type: "text", text: content }] : content;
  return { ...message, content: parts.with(-1, { ...parts.at(-1), cache_control: { type: "ephemeral" } }) };
}
