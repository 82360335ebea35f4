// What the three HTTP APIs share: Chat Completions, OpenAI's Responses and Anthropic's Messages.
import type { ModelOptions } from "../../config/schema.ts";
import type { Api } from "../../protocol/choices.ts";
import type { Usage } from "../../protocol/events.ts";
import type { Abilities } from "../catalog/abilities.ts";
import type { ChatRequest, OnDelta, Reply } from "../model.ts";
import type { ServiceName } from "../model_reference.ts";

/** What is known about a model and its server before the first request. */
export interface ApiProfile extends Abilities {
  api: Api;
  name: string;
  window: number;
  vision?: boolean;
  options: ModelOptions;
  service?: ServiceName;
  /** Someone else runs the model, so it is never silent for long. */
  isHosted?: boolean;
  /** llama-server accepts fields that other servers may reject. */
  isLlama?: boolean;
  /** On Chat Completions, the service caches a prompt only if it has `cache_control` marks. */
  needsCacheMarks?: boolean;
}

/** A change to all later requests, made because the server rejected one. */
export type Workaround =
  | "no images"
  | "no usage"
  | "no temperature"
  | "no effort"
  | "no summary"
  | "no cache key"
  | "no output limit"
  | "no thinking"
  /** The reasoning so far is not sent back, but later reasoning is. */
  | "no old reasoning"
  | "no reasoning"
  /** Every assistant message has reasoning, even if only a blank. */
  | "all reasoning"
  | "responses"
  | "no responses";

/** A request whose messages have only the images and the reasoning that this server can take. */
export interface WireRequest extends ChatRequest {
  profile: ApiProfile;
  workarounds: ReadonlySet<Workaround>;
  /** The reasoning level to ask for. */
  level: string | undefined;
}

export type StreamedReply = Omit<Reply, "usage">;

export interface ReplyReader {
  /** Returns whether the reply is complete. Throws a `ProviderError` if the stream reports a failure. */
  feed(piece: string): boolean;
  /** Whether the server responded with 200 and an empty body. */
  readonly empty: boolean;
  /** What the server has counted so far. */
  readonly usage: Usage | undefined;
  end(): StreamedReply;
}

export interface Wire {
  path: string;
  body(request: WireRequest): object;
  reader(server: string, onDelta: OnDelta, request: ChatRequest): ReplyReader;
}

const USUAL_MAX_OUTPUT = 32_000;

/** The limit of a reply, for an API that needs one. With the longest prompt that kolk sends, it still fits the window. */
export function outputTokens({ profile: { maxOutput, window, options } }: WireRequest): number {
  return Math.floor(options.maxOutput ?? Math.min(maxOutput ?? USUAL_MAX_OUTPUT, window / 4));
}

/** Returns a call's id if this server accepts it, and otherwise nine letters and digits that are derived from it. */
export function portableId(id: string, accepted: RegExp): string {
  return accepted.test(id) ? id : digestOf(id);
}

export function digestOf(text: string): string {
  let hash = 0;
  for (let at = 0; at < text.length; at++) hash = (hash * 61 + text.charCodeAt(at)) % 36 ** 9;
  return hash.toString(36).padStart(9, "0");
}
