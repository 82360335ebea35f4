import type { Api, Effort } from "../../protocol/choices.ts";
import type { Usage } from "../../protocol/events.ts";
import { type Attachment, imagesOf, type Message, type SealedReasoning } from "../../protocol/messages.ts";
import { oneLine } from "../../util/text.ts";
import { HOSTED_SILENCE_MS, type HttpEndpoint } from "../endpoint.ts";
import { overflowError, ProviderError } from "../errors.ts";
import { withFamilyOptions } from "../families.ts";
import type { ChatRequest, Model, OnDelta, Reply } from "../model.ts";
import { chatWire } from "../openai/request.ts";
import { COMMON_LEVELS, stepDown } from "../reasoning_levels.ts";
import { estimatePrompt, estimateUsage } from "../tokens.ts";
import type { ApiProfile, Wire, WireRequest, Workaround } from "./wire.ts";

/** If the estimated prompt fills this much of the window, an empty response is treated as an overflow. */
const NEARLY_FULL = 0.7;
const LEVEL_OF: Record<Effort, string> = { low: "low", medium: "medium", high: "high", max: "xhigh", ultra: "max" };

const WIRES: Record<Api, () => Wire | Promise<Wire>> = {
  chat: () => chatWire,
  responses: async () => (await import("../responses/request.ts")).responsesWire,
  messages: async () => (await import("../anthropic/request.ts")).messagesWire,
};

/** Sends chat requests over one of the HTTP APIs, and tries again without what the server rejects. */
export class ApiModel implements Model {
  readonly name: string;
  readonly window: number;
  readonly #workarounds = new Set<Workaround>();
  readonly #rejectedReasoning = new WeakSet<SealedReasoning>();
  readonly #isImageAccepted = new Map<string, boolean>();

  constructor(private readonly endpoint: HttpEndpoint, private readonly profile: ApiProfile) {
    this.name = profile.name;
    this.window = profile.window;
  }

  async chat(request: ChatRequest, onDelta: OnDelta, signal: AbortSignal): Promise<Reply> {
    const sent = this.#prepare(request);
    try {
      const reply = await this.#send(sent, onDelta, signal);
      for (const { base64 } of sent.messages.flatMap(imagesOf)) this.#isImageAccepted.set(base64, true);
      return reply;
    } catch (error) {
      if (!(error instanceof ProviderError)) throw error;
      // Groq validates calls itself, and returns an invalid one in its error. kolk can often repair it.
      const { generation: text } = error.facts;
      if (text) return { text, reasoning: "", calls: [], cutOff: false, usage: estimateUsage(request, text) };
      const { rejectsImage, workaroundFor } = await import("./workarounds.ts");
      const untried = sent.messages.flatMap(imagesOf).filter(({ base64 }) => !this.#isImageAccepted.has(base64));
      if (untried.length && rejectsImage(error)) {
        for (const { base64 } of untried) this.#isImageAccepted.set(base64, false);
        const notice = `An image was left out, because the server says: ${oneLine(error.facts.detail ?? "", 300)}`;
        return { notice, ...await this.chat(request, onDelta, signal) };
      }
      const found = workaroundFor(error, sent);
      if (!found) throw error;
      this.#workarounds.add(found.workaround);
      for (const message of found.workaround === "no old reasoning" ? request.messages : []) {
        if (message.role === "assistant" && message.sealed) this.#rejectedReasoning.add(message.sealed);
      }
      const reply = await this.chat(request, onDelta, signal);
      return found.notice ? { notice: `${this.name} ${found.notice}`, ...reply } : reply;
    }
  }

  async #send(request: WireRequest, onDelta: OnDelta, signal: AbortSignal): Promise<Reply> {
    const { endpoint, profile: { isHosted } } = this;
    const wire = await WIRES[request.profile.api]();
    const reader = wire.reader(endpoint.name, onDelta, request);
    const body = JSON.stringify({ ...wire.body(request), chat_template_kwargs: templateOptions(request.profile) });
    try {
      await endpoint.stream(
        wire.path,
        body,
        (piece) => reader.feed(piece),
        signal,
        isHosted ? HOSTED_SILENCE_MS : undefined,
      );
      if (reader.empty) this.#suspectOverflow(request);
      const { text, reasoning, calls, ...rest } = reader.end();
      if (!text && !reasoning && !calls.length) this.#suspectOverflow(request);
      const usage: Usage = reader.usage ??
        estimateUsage(request, reasoning + text + calls.map(({ args }) => args).join(""));
      return { ...rest, text, reasoning, calls, usage };
    } catch (error) {
      if (error instanceof ProviderError) error.facts.usage = reader.usage;
      throw error;
    }
  }

  #prepare(request: ChatRequest): WireRequest {
    const workarounds = this.#workarounds;
    const { name, isLlama, fixedSampling, options: given } = this.profile;
    const api = workarounds.has("responses") && !workarounds.has("no responses") ? "responses" : this.profile.api;
    const own = isLlama ? withFamilyOptions(name, given, request.effort) : given;
    const isFixed = fixedSampling || workarounds.has("no temperature");
    const options = isFixed ? { ...own, temperature: undefined, top_p: undefined } : own;
    // Only a model that reasons is moved to the Responses API.
    const efforts = this.profile.efforts ?? (api === this.profile.api ? undefined : [...COMMON_LEVELS]);
    const profile = { ...this.profile, api, options, efforts };
    return {
      ...request,
      profile,
      workarounds,
      messages: request.messages.map((message) => this.#sendable(message, api)),
      temperature: isFixed ? undefined : request.temperature ?? options.temperature,
      level: workarounds.has("no effort")
        ? undefined
        : workarounds.has("no thinking")
        ? "none"
        : levelFor(request.effort, profile),
    };
  }

  #sendable(message: Message, api: Api): Message {
    const workarounds = this.#workarounds;
    if (message.role !== "assistant") {
      const isBlind = this.profile.vision === false || workarounds.has("no images");
      const sendable = ({ image, ...rest }: Attachment): Attachment =>
        image && (isBlind || this.#isImageAccepted.get(image.base64) === false)
          ? { ...rest, text: `${rest.text} [The image could not be sent to you.]` }
          : { ...rest, image };
      return imagesOf(message).length ? { ...message, attached: message.attached?.map(sendable) } : message;
    }
    const { sealed, model } = message;
    // A model cannot read another model's reasoning, even behind the same gateway.
    const isOwn = sealed?.server === this.endpoint.name && model === this.name && (sealed.api ?? "chat") === api;
    const isTaken = isOwn && !workarounds.has("no reasoning") && !this.#rejectedReasoning.has(sealed);
    return !sealed || isTaken ? message : { ...message, sealed: undefined };
  }

  /** LM Studio answers an overlong prompt with an empty 200. */
  #suspectOverflow(request: ChatRequest): void {
    const tokens = estimatePrompt(request);
    if (tokens < this.window * NEARLY_FULL) return;
    throw overflowError(`the server sent nothing for about ${tokens} tokens, and the window has ${this.window}`);
  }
}

/** Self-hosted servers switch thinking in the chat template. Only llama-server takes that on every API. */
function templateOptions({ api, service, isLlama, options: { thinking } }: ApiProfile): object | undefined {
  const isTaken = api === "chat" ? !service : isLlama;
  return isTaken && typeof thinking === "boolean" ? { enable_thinking: thinking } : undefined;
}

/** Strict servers reject a level and do not say which models reason, so an unknown model gets one only if configured. */
function levelFor(effort: Effort, { options: { thinking }, efforts = [] }: ApiProfile): string | undefined {
  if (thinking === false) return efforts.length ? "none" : undefined;
  if (!efforts.length) return typeof thinking === "string" ? thinking : undefined;
  const wanted = LEVEL_OF[typeof thinking === "string" ? thinking : effort];
  // A model without a medium level is better left at its default than turned down to low.
  if (wanted === "medium" && !efforts.includes(wanted)) return undefined;
  const levels = efforts.filter((level) => level !== "none");
  return stepDown(wanted === "xhigh" && !levels.includes(wanted) ? "max" : wanted, levels);
}
