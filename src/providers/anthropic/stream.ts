import * as z from "zod/mini";
import type { Usage } from "../../protocol/events.ts";
import { EventStream } from "../api/event_stream.ts";
import { CALL, seal, TEXT } from "../api/reply_parts.ts";
import type { ReplyReader, StreamedReply } from "../api/wire.ts";
import { readFrame } from "../endpoint.ts";
import { brokenStreamError, refusalError } from "../errors.ts";
import type { OnDelta } from "../model.ts";
import { ReasoningSplitter } from "../reasoning_splitter.ts";

const text = z.nullish(z.string());
const count = z.nullish(z.number());
const usageSchema = z.object({
  input_tokens: count,
  output_tokens: count,
  cache_read_input_tokens: count,
  cache_creation_input_tokens: count,
});
/** A content block, or a delta that adds to one. */
const blockSchema = z.object({
  type: text,
  text,
  thinking: text,
  signature: text,
  data: text,
  id: text,
  name: text,
  input: z.optional(z.unknown()),
  partial_json: text,
  stop_reason: text,
});
const messageSchema = z.object({
  content: z.nullish(z.array(blockSchema)),
  stop_reason: text,
  usage: z.nullish(usageSchema),
});
const eventSchema = z.extend(messageSchema, {
  type: text,
  error: z.optional(z.unknown()),
  index: count,
  message: z.catch(z.nullish(messageSchema), undefined),
  content_block: z.nullish(blockSchema),
  delta: z.nullish(blockSchema),
});
type Block = z.infer<typeof blockSchema>;

const CUT_OFF = ["max_tokens", "model_context_window_exceeded"];

/** Reads one reply of the Messages API from its server-sent events. */
export class MessageStream implements ReplyReader {
  readonly #events: EventStream;
  readonly #text: ReasoningSplitter;
  readonly #blocks = new Map<number, Block>();
  #usage: z.infer<typeof usageSchema> | undefined;
  #stopReason: string | undefined;

  constructor(private readonly server: string, onDelta: OnDelta) {
    this.#events = new EventStream(server, (data) => this.#take(data));
    this.#text = new ReasoningSplitter(onDelta);
  }

  feed(piece: string): boolean {
    this.#events.feed(piece);
    return this.#stopReason !== undefined;
  }

  get empty(): boolean {
    return this.#events.empty;
  }

  get usage(): Usage | undefined {
    const cached_tokens = this.#usage?.cache_read_input_tokens ?? 0;
    const cache_write_tokens = this.#usage?.cache_creation_input_tokens ?? 0;
    return this.#usage && {
      // This API counts only the uncached part as input.
      input_tokens: (this.#usage.input_tokens ?? 0) + cached_tokens + cache_write_tokens,
      output_tokens: this.#usage.output_tokens ?? 0,
      cached_tokens,
      cache_write_tokens,
      cost_usd: 0,
    };
  }

  end(): StreamedReply {
    this.#events.end(this.#stopReason !== undefined);
    if (this.#stopReason === undefined) throw brokenStreamError(this.server);
    if (this.#stopReason === "refusal") throw refusalError(this.server);
    const blocks = [...this.#blocks.values()];
    return {
      ...this.#text.finish(),
      calls: blocks.filter(({ type }) => type === "tool_use")
        .map(({ id, name, input, partial_json }) => ({
          id: id ?? undefined,
          name: name ?? "",
          args: partial_json || input,
        })),
      sealed: seal(this.server, "messages", blocks.flatMap(partOf)),
      cutOff: CUT_OFF.includes(this.#stopReason),
    };
  }

  #take(data: string): void {
    const event = readFrame(data, eventSchema, this.server);
    if (!event) return;
    if (event.error) this.#events.fail(data);
    const { index, content_block: opened, delta } = event;
    // A server that does not stream sends the whole message.
    const { content, stop_reason, usage } = event.message ?? event;
    content?.forEach((block, index) => this.#open(index, block));
    if (opened) this.#open(index ?? this.#blocks.size, opened);
    if (delta && event.type === "content_block_delta") this.#extend(index ?? 0, delta);
    // Later counts are totals, and omit what has not changed.
    if (usage) this.#usage = { ...this.#usage, ...Object.fromEntries(Object.entries(usage).filter(([, n]) => n)) };
    this.#stopReason ??= stop_reason ?? delta?.stop_reason ?? (event.type === "message_stop" ? "end_turn" : undefined);
  }

  #open(index: number, block: Block): void {
    const isRepeat = (type: string): boolean =>
      block.type === type &&
      this.#blocks.values().some((other) => other.type === type && (other.text || other.thinking));
    if (isRepeat("thinking")) this.#text.addReasoning("\n\n");
    if (isRepeat("text")) this.#text.addContent("\n\n");
    this.#blocks.set(index, { ...block, text: "", thinking: "", signature: "" });
    this.#extend(index, block);
  }

  #extend(index: number, delta: Block): void {
    const block = this.#blocks.get(index);
    if (!block) throw brokenStreamError(this.server);
    for (const field of ["text", "thinking", "signature", "partial_json"] as const) {
      block[field] = (block[field] ?? "") + (delta[field] ?? "");
    }
    this.#text.addReasoning(delta.thinking ?? "");
    this.#text.addContent(delta.text ?? "");
  }
}

function partOf({ type, thinking, signature, data }: Block): Record<string, unknown>[] {
  if (type === "thinking") return [{ type, thinking, signature }];
  if (type === "redacted_thinking") return [{ type, data }];
  return type === "text" ? [{ type: TEXT }] : type === "tool_use" ? [{ type: CALL }] : [];
}
