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
const pieces = z.nullish(z.array(z.object({ type: text, text, refusal: text })));
const itemSchema = z.object({
  type: text,
  id: text,
  phase: text,
  content: pieces,
  summary: pieces,
  encrypted_content: text,
  call_id: text,
  name: text,
  arguments: text,
});
const responseSchema = z.object({
  status: text,
  error: z.optional(z.unknown()),
  incomplete_details: z.nullish(z.object({ reason: text })),
  output: z.nullish(z.array(itemSchema)),
  usage: z.nullish(z.object({
    input_tokens: count,
    output_tokens: count,
    input_tokens_details: z.nullish(z.object({ cached_tokens: count, cache_write_tokens: count })),
    cost: z.catch(count, undefined),
  })),
});
const eventSchema = z.extend(responseSchema, {
  type: text,
  delta: z.catch(text, undefined),
  item: z.nullish(itemSchema),
  response: z.nullish(responseSchema),
});
type Item = z.infer<typeof itemSchema>;
type Response = z.infer<typeof responseSchema>;

const ENDINGS = ["response.completed", "response.incomplete", "response.failed"];

/** Reads one reply of the Responses API. The deltas are only shown; the calls come from the finished items. */
export class ResponseStream implements ReplyReader {
  readonly #events: EventStream;
  readonly #text: ReasoningSplitter;
  readonly #items: Item[] = [];
  readonly #streamed = { text: false, reasoning: false };
  #response: Response | undefined;

  constructor(private readonly server: string, onDelta: OnDelta) {
    this.#events = new EventStream(server, (data) => this.#take(data));
    this.#text = new ReasoningSplitter(onDelta);
  }

  feed(piece: string): boolean {
    this.#events.feed(piece);
    return this.#response !== undefined;
  }

  get empty(): boolean {
    return this.#events.empty;
  }

  get usage(): Usage | undefined {
    const usage = this.#response?.usage;
    return usage
      ? {
        input_tokens: usage.input_tokens ?? 0,
        output_tokens: usage.output_tokens ?? 0,
        cached_tokens: usage.input_tokens_details?.cached_tokens ?? 0,
        cache_write_tokens: usage.input_tokens_details?.cache_write_tokens ?? 0,
        cost_usd: usage.cost ?? 0,
      }
      : undefined;
  }

  end(): StreamedReply {
    this.#events.end(this.#response !== undefined);
    if (!this.#response) throw brokenStreamError(this.server);
    const { output, status, incomplete_details } = this.#response;
    if (incomplete_details?.reason === "content_filter") throw refusalError(this.server);
    const items = output?.length ? output : this.#items;
    const textOf = (wanted: string): string =>
      items.filter(({ type }) => type === wanted).flatMap((
        { summary, content },
      ) => [...summary ?? [], ...content ?? []])
        .map(({ text, refusal }) => text ?? refusal).join("\n\n");
    if (!this.#streamed.reasoning) this.#text.addReasoning(textOf("reasoning"));
    if (!this.#streamed.text) this.#text.addContent(textOf("message"));
    return {
      ...this.#text.finish(),
      calls: items.filter(({ type }) => type === "function_call")
        .map(({ call_id, name, arguments: args }) => ({ id: call_id ?? undefined, name: name ?? "", args })),
      sealed: seal(this.server, "responses", items.flatMap(partOf)),
      cutOff: status === "incomplete",
    };
  }

  #take(data: string): void {
    const event = readFrame(data, eventSchema, this.server);
    if (!event) return;
    // A server that does not stream sends the whole response.
    const { type, delta, item, response = type ? undefined : event } = event;
    if (type === "error" || event.error) this.#events.fail(data);
    if (response?.error || type === "response.failed") this.#events.fail(JSON.stringify({ error: response?.error }));
    if (!type || ENDINGS.includes(type)) this.#response = response ?? {};
    switch (type) {
      case "response.output_item.added":
        return item?.type === "message" && this.#streamed.text ? this.#text.addContent("\n\n") : undefined;
      case "response.reasoning_summary_part.added":
        return this.#streamed.reasoning ? this.#text.addReasoning("\n\n") : undefined;
      case "response.output_text.delta":
      case "response.refusal.delta":
        this.#streamed.text = true;
        return this.#text.addContent(delta ?? "");
      case "response.reasoning_summary_text.delta":
      case "response.reasoning_text.delta":
        this.#streamed.reasoning = true;
        return this.#text.addReasoning(delta ?? "");
      case "response.output_item.done":
        if (item) this.#items.push(item);
    }
  }
}

function partOf({ type, id, phase, summary, content, encrypted_content }: Item): Record<string, unknown>[] {
  if (type === "message") return [{ type: TEXT, phase: phase ?? undefined }];
  if (type === "function_call") return [{ type: CALL }];
  // With only an id, the server would look for an item that it has not stored.
  if (type !== "reasoning" || (!encrypted_content && !content?.length)) return [];
  return [{
    type,
    id,
    summary: summary ?? [],
    ...content?.length && { content },
    ...encrypted_content && { encrypted_content },
  }];
}
