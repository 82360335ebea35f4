import * as z from "zod/mini";
import type { ModelOptions } from "../../config/schema.ts";
import type { Effort } from "../../protocol/choices.ts";
import { fullText, imagesOf, type Message } from "../../protocol/messages.ts";
import { HOSTED_SILENCE_MS, type HttpEndpoint } from "../endpoint.ts";
import { brokenStreamError, classify, overflowError, ProviderError } from "../errors.ts";
import { samplingOf, withFamilyOptions } from "../families.ts";
import type { ChatRequest, Model, OnDelta, RawCall, Reply } from "../model.ts";
import { ReasoningSplitter } from "../reasoning_splitter.ts";
import { estimatePrompt } from "../tokens.ts";
import { flattenSchema } from "../tool_schema.ts";
import type { KeepAlive } from "./keep_alive.ts";

const text = z.nullish(z.string());
const count = z.nullish(z.number());
const call = z.object({
  id: z.catch(text, undefined),
  function: z.object({ name: z.string(), arguments: z.optional(z.unknown()) }),
});
const frameSchema = z.object({
  error: z.optional(z.unknown()),
  message: z.nullish(z.object({ content: text, thinking: text, tool_calls: z.nullish(z.array(call)) })),
  done: z.nullish(z.boolean()),
  done_reason: text,
  prompt_eval_count: count,
  prompt_eval_duration: count,
  eval_count: count,
});
type Frame = z.infer<typeof frameSchema>;

/** The token estimate errs low, so it gets this margin when it is the only guard against truncation. */
const ESTIMATE_MARGIN = 1.4;

/** Sends chat requests through Ollama's native API. */
export class OllamaModel implements Model {
  readonly name: string;
  readonly window: number;

  constructor(
    private readonly endpoint: HttpEndpoint,
    private profile: OllamaProfile,
    /** Whether the server is new enough to honour `truncate: false`. */
    private readonly refusesOverflow: boolean,
  ) {
    this.name = profile.name;
    this.window = profile.window;
  }

  async chat(request: ChatRequest, onDelta: OnDelta, signal: AbortSignal): Promise<Reply> {
    try {
      const reply = await this.#send(request, onDelta, signal);
      await this.profile.keepAlive.learn(signal);
      return reply;
    } catch (error) {
      // Older servers take a level only for gpt-oss.
      const isAboutLevel = error instanceof ProviderError && /\bthink\b/.test(error.facts.detail ?? "");
      if (!isAboutLevel || this.profile.lacksLevels || this.profile.thinking !== "switch") throw error;
      this.profile = { ...this.profile, lacksLevels: true };
      return await this.chat(request, onDelta, signal);
    }
  }

  async #send(request: ChatRequest, onDelta: OnDelta, signal: AbortSignal): Promise<Reply> {
    const body = JSON.stringify(ollamaRequest(request, this.profile));
    if (body.length > this.window) this.#refuseOverlong(request);

    const reply = new ReasoningSplitter(onDelta);
    const calls: RawCall[] = [];
    let last: Frame | undefined;
    await this.endpoint.streamFrames(
      "/api/chat",
      body,
      frameSchema,
      (frame) => {
        const { error, message, done } = frame;
        if (error) throw classify({ server: this.endpoint.name, body: error });
        reply.addReasoning(message?.thinking ?? "");
        reply.addContent(message?.content ?? "");
        for (const { id, function: { name, arguments: args } } of message?.tool_calls ?? []) {
          calls.push({ id: id ?? undefined, name, args });
        }
        if (done) last = frame;
        return Boolean(done);
      },
      signal,
      this.profile.isCloud ? HOSTED_SILENCE_MS : undefined,
    );
    if (!last) throw brokenStreamError(this.endpoint.name);

    const usage = { input_tokens: last.prompt_eval_count ?? 0, output_tokens: last.eval_count ?? 0, cost_usd: 0 };
    // A server that truncated the prompt despite the flags reports exactly a full window.
    if (usage.input_tokens === this.window) throw overflowError(`it fills all ${this.window} tokens`);
    const ms = (last.prompt_eval_duration ?? 0) / 1e6;
    const cutOff = last.done_reason === "length";
    return { ...reply.finish(), calls, cutOff, usage, ...ms && { reading: { tokens: usage.input_tokens, ms } } };
  }

  #refuseOverlong(request: ChatRequest): void {
    const tokens = Math.round(estimatePrompt(request) * (this.refusesOverflow ? 1 : ESTIMATE_MARGIN));
    if (tokens >= this.window) throw overflowError(`about ${tokens} tokens, and the window has ${this.window}`);
  }
}

interface OllamaProfile {
  name: string;
  /** Sent as `num_ctx` with every request. */
  window: number;
  /** gpt-oss takes a level and ignores booleans; on a model that cannot think, `think` is an error. */
  thinking: "none" | "switch" | "levels";
  vision?: boolean;
  options: ModelOptions;
  keepAlive: KeepAlive;
  isCloud: boolean;
  /** The server has rejected a level for a model whose thinking is a `switch`. */
  lacksLevels?: boolean;
}

function ollamaRequest(
  { system, tools, messages, effort, temperature, schema, wordsOnly, maxTokens }: ChatRequest,
  profile: OllamaProfile,
): object {
  const options = withFamilyOptions(profile.name, profile.options, effort);
  return {
    model: profile.name,
    stream: true,
    // By default Ollama silently drops the oldest messages, starting with the task.
    truncate: false,
    shift: false,
    keep_alive: profile.keepAlive.value,
    format: schema,
    think: thinkLevel({ ...profile, options }, effort),
    options: {
      num_ctx: profile.window,
      // A cloud model has an output limit of its own, which it does not report, and rejects a higher one.
      num_predict: maxTokens ?? options.maxOutput ?? (profile.isCloud ? undefined : Math.floor(profile.window / 2)),
      ...samplingOf(options, temperature),
    },
    tools: tools.length
      ? tools.map((tool) => ({ type: "function", function: { ...tool, parameters: flattenSchema(tool.parameters) } }))
      : undefined,
    // Ollama itself ignores this field, so the reply may still contain a call.
    tool_choice: wordsOnly && tools.length ? "none" : undefined,
    messages: [{ role: "system", content: system }, ...messages.map((message) => render(message, profile))],
  };
}

function thinkLevel({ thinking, options, lacksLevels }: OllamaProfile, effort: Effort): boolean | string | undefined {
  if (thinking === "none") return undefined;
  const set = options.thinking;
  const wanted = typeof set === "string" ? set : set === false ? "low" : effort;
  const level = wanted === "max" || wanted === "ultra" ? "high" : wanted;
  if (thinking === "levels") return level;
  const isOn = set === undefined ? effort !== "low" : set !== false;
  return isOn && level !== "medium" && !lacksLevels ? level : isOn;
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
        // A thinking model needs the reasoning behind its calls, but not behind earlier answers.
        ...(message.calls.length > 0 && {
          thinking: message.reasoning,
          tool_calls: message.calls.map(({ id, name, args }) => ({ id, function: { name, arguments: args } })),
        }),
      };
  }
}
