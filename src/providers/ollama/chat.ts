import * as z from "zod/mini";
import { LineSplitter } from "../../util/line_splitter.ts";
import type { HttpEndpoint } from "../endpoint.ts";
import { brokenStreamError, classify, overflowError } from "../errors.ts";
import { readFrame } from "../frame.ts";
import type { ChatRequest, Model, OnDelta, RawCall, Reply } from "../model.ts";
import { ReplyText } from "../reply_text.ts";
import { estimatePrompt } from "../tokens.ts";
import { type OllamaProfile, ollamaRequest } from "./request.ts";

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

/** The local estimate errs low. Where it is the only guard against a cut, it gets this margin. */
const ESTIMATE_MARGIN = 1.4;

export class OllamaModel implements Model {
  readonly name: string;
  readonly window: number;

  constructor(
    private readonly endpoint: HttpEndpoint,
    private readonly profile: OllamaProfile,
    /** Whether the server is new enough to honour `truncate: false`. */
    private readonly refusesOverflow: boolean,
  ) {
    this.name = profile.name;
    this.window = profile.window;
  }

  async chat(request: ChatRequest, onDelta: OnDelta, signal: AbortSignal): Promise<Reply> {
    const body = JSON.stringify(ollamaRequest(request, this.profile));
    if (body.length > this.window) this.#refuseOverlong(request);

    const reply = new ReplyText(onDelta);
    const calls: RawCall[] = [];
    let last: Frame | undefined;
    const lines = new LineSplitter();
    const take = (line: string): void => {
      const frame = readFrame(line, frameSchema, this.endpoint.name);
      if (frame?.error) throw classify({ server: this.endpoint.name, body: frame.error });
      reply.addReasoning(frame?.message?.thinking ?? "");
      reply.addContent(frame?.message?.content ?? "");
      for (const { id, function: { name, arguments: args } } of frame?.message?.tool_calls ?? []) {
        calls.push({ id: id ?? undefined, name, args });
      }
      if (frame?.done) last = frame;
    };
    await this.endpoint.stream("/api/chat", body, (piece) => {
      lines.add(piece).forEach(take);
      return last !== undefined;
    }, signal);
    take(lines.unfinished);
    if (!last) throw brokenStreamError(this.endpoint.name);

    const usage = { input_tokens: last.prompt_eval_count ?? 0, output_tokens: last.eval_count ?? 0, cost_usd: 0 };
    // A server that cut the prompt in spite of the flags counts exactly a window of it.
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
