import * as z from "zod/mini";
import type { Usage } from "../../protocol/events.ts";
import type { SealedReasoning } from "../../protocol/messages.ts";
import { EventStream } from "../api/event_stream.ts";
import type { ReplyReader, StreamedReply } from "../api/wire.ts";
import { readFrame } from "../endpoint.ts";
import { brokenStreamError, refusalError } from "../errors.ts";
import type { ChatRequest, OnDelta, Reply } from "../model.ts";
import { ReasoningSplitter } from "../reasoning_splitter.ts";
import { CallAssembler, callDelta } from "./call_assembler.ts";
import { addDetail, type Detail } from "./reasoning_details.ts";

/** A field of an unexpected type is ignored instead of failing its frame. */
const text = z.nullish(z.catch(z.string(), ""));
const count = z.nullish(z.catch(z.number(), 0));
/** Mistral sends the content of a thinking model as a list of these. */
const chunk = z.object({ text, thinking: z.nullish(z.union([z.string(), z.array(z.object({ text }))])) });
const part = z.nullish(z.object({
  content: z.catch(z.nullish(z.union([z.string(), z.array(chunk)])), ""),
  refusal: text,
  reasoning: text,
  reasoning_content: text,
  reasoning_details: z.nullish(z.catch(z.array(z.unknown()), [])),
  tool_calls: z.nullish(z.array(callDelta)),
  function_call: callDelta.shape.function,
}));
const usageSchema = z.object({
  prompt_tokens: count,
  completion_tokens: count,
  total_tokens: count,
  prompt_tokens_details: z.catch(z.nullish(z.object({ cached_tokens: count, cache_write_tokens: count })), undefined),
  /** DeepSeek, Moonshot and LiteLLM have their own names for the cached tokens. */
  prompt_cache_hit_tokens: count,
  cached_tokens: count,
  cache_creation_input_tokens: count,
  cost: count,
  cost_in_usd_ticks: count,
  is_byok: z.optional(z.unknown()),
  cost_details: z.catch(z.nullish(z.object({ upstream_inference_cost: count })), undefined),
});
const frameSchema = z.object({
  error: z.optional(z.unknown()),
  choices: z.nullish(z.array(z.object({ delta: part, message: part, finish_reason: text }))),
  usage: z.nullish(usageSchema),
  /** Only llama-server sends these. */
  timings: z.catch(z.nullish(z.object({ prompt_n: z.number(), prompt_ms: z.number() })), undefined),
  prompt_progress: z.catch(z.nullish(z.object({ total: z.int(), cache: z.int(), processed: z.int() })), undefined),
});

const XAI_TICKS_PER_DOLLAR = 1e10;

/** Reads one chat completion from its server-sent events. */
export class CompletionStream implements ReplyReader {
  readonly #text: ReasoningSplitter;
  readonly #calls = new CallAssembler();
  readonly #details: Detail[] = [];
  readonly #events: EventStream;
  #reasoningField: SealedReasoning["field"];
  usage: Usage | undefined;
  #reading: Reply["reading"];
  #finish: string | undefined;
  #sawDone = false;

  constructor(
    private readonly server: string,
    onDelta: OnDelta,
    private readonly onProgress?: ChatRequest["onProgress"],
  ) {
    this.#events = new EventStream(server, (data) => this.#take(data));
    this.#text = new ReasoningSplitter(onDelta);
  }

  /** The usage may follow after the reply is complete. */
  feed(piece: string): boolean {
    this.#events.feed(piece);
    return this.#sawDone || this.#finish !== undefined;
  }

  get empty(): boolean {
    return this.#events.empty;
  }

  end(): StreamedReply {
    this.#events.end(this.#finish !== undefined);
    if (this.#finish === undefined && !this.#sawDone) throw brokenStreamError(this.server);
    const calls = this.#calls.calls();
    const [field, details, signatures] = [this.#reasoningField, this.#details, this.#calls.signatures()];
    const sealed = { server: this.server, field, details, signatures };
    const isSealed = field !== undefined || (calls.length > 0 && (details.length > 0 || signatures.some(Boolean)));
    return {
      ...this.#text.finish(),
      ...isSealed && { sealed },
      calls,
      cutOff: this.#finish === "length",
      ...this.#reading && { reading: this.#reading },
    };
  }

  #take(data: string): void {
    if (data.trim() === "[DONE]") this.#sawDone = true;
    const frame = readFrame(data, frameSchema, this.server);
    if (frame?.usage) this.usage = usageOf(frame.usage);
    const choice = frame?.choices?.[0];
    if (frame?.error || choice?.finish_reason === "error") this.#events.fail(data);
    if (choice?.finish_reason === "content_filter") throw refusalError(this.server);
    if (frame?.prompt_progress) {
      const { total, cache, processed } = frame.prompt_progress;
      if (total > cache) this.onProgress?.({ read: Math.max(0, processed - cache), total: total - cache });
    }
    const delta = choice?.delta ?? choice?.message;
    if (delta?.reasoning_content) this.#addReasoning("reasoning_content", delta.reasoning_content);
    else this.#addReasoning("reasoning", delta?.reasoning);
    const content = delta?.content || delta?.refusal;
    for (const { text, thinking } of Array.isArray(content) ? content : [{ text: content, thinking: "" }]) {
      this.#addReasoning("content", Array.isArray(thinking) ? thinking.map(({ text }) => text).join("") : thinking);
      this.#text.addContent(text ?? "");
    }
    for (const call of delta?.tool_calls ?? []) this.#calls.add(call);
    if (delta?.function_call && !delta.tool_calls?.length) this.#calls.add({ function: delta.function_call });
    for (const piece of delta?.reasoning_details ?? []) addDetail(this.#details, piece);
    this.#finish = choice?.finish_reason || this.#finish;
    if (frame?.timings) this.#reading = { tokens: frame.timings.prompt_n, ms: frame.timings.prompt_ms };
  }

  #addReasoning(field: SealedReasoning["field"], text: string | null | undefined): void {
    if (!text) return;
    this.#reasoningField ??= field;
    this.#text.addReasoning(text);
  }
}

function usageOf(usage: z.infer<typeof usageSchema>): Usage {
  const { prompt_tokens_details: details, cost, cost_in_usd_ticks: ticks } = usage;
  const input_tokens = usage.prompt_tokens ?? 0;
  const cached_tokens = details?.cached_tokens || usage.prompt_cache_hit_tokens || usage.cached_tokens;
  const cache_write_tokens = details?.cache_write_tokens || usage.cache_creation_input_tokens;
  // With the user's own provider key, OpenRouter's `cost` is only its fee.
  const upstream = usage.is_byok ? usage.cost_details?.upstream_inference_cost ?? 0 : 0;
  return {
    input_tokens,
    // Google and xAI charge for reasoning, but count it only in the total.
    output_tokens: Math.max(usage.completion_tokens ?? 0, (usage.total_tokens ?? 0) - input_tokens),
    ...cached_tokens && { cached_tokens },
    ...cache_write_tokens && { cache_write_tokens },
    cost_usd: (cost ?? (ticks ?? 0) / XAI_TICKS_PER_DOLLAR) + upstream,
  };
}
