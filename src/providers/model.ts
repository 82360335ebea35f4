import type { ModelOptions } from "../config/schema.ts";
import type { Effort } from "../protocol/choices.ts";
import type { Usage } from "../protocol/events.ts";
import type { Message, PromptPrefix, SealedReasoning } from "../protocol/messages.ts";

export interface ChatRequest extends PromptPrefix {
  messages: readonly Message[];
  effort: Effort;
  /** In place of the model's own, for this request. */
  temperature?: number;
  /** A JSON Schema for the whole reply, where the server can enforce one. */
  schema?: Record<string, unknown>;
  /** No call is wanted. The tools are still sent, so that the server's cache of the prompt holds. */
  wordsOnly?: boolean;
  /** Ends the reply early, where the wire has a way that every server takes. */
  maxTokens?: number;
}

export type OnDelta = (kind: "text" | "reasoning", text: string) => void;

/** A call as the model sent it. `args` may be JSON text, an object, or nonsense. */
export interface RawCall {
  id?: string;
  name: string;
  args: unknown;
  /** Set where it is known already that the arguments cannot be read. */
  flaw?: "cut" | "malformed";
}

export interface Reply {
  text: string;
  reasoning: string;
  calls: RawCall[];
  sealed?: SealedReasoning;
  /** It ran into the length limit, so its end is missing. */
  cutOff: boolean;
  usage: Usage;
  /** How much of the prompt the server read and how long that took, where it tells. */
  reading?: { tokens: number; ms: number };
  /** What the user should know about how it was got. */
  notice?: string;
}

/** One model on one server. */
export interface Model {
  readonly name: string;
  /** The tokens that prompt and reply may have together. */
  readonly window: number;
  /** It is offered no tools: kolk does the looking, and reads its changes from plain code blocks. */
  readonly guided?: boolean;
  /** Whether it sees images, where its server tells. */
  readonly vision?: boolean;
  /** The server, where prompts leave this machine. */
  readonly remote?: string;
  /** Of a guided model: the prompt tokens that its server reads in a second, once that is measured. */
  readingSpeed?(): number | undefined;
  /** Lowers `window` to what the server has said that it really is. */
  narrow?(window: number): void;
  /** Makes one attempt. It throws a `ProviderError`, or the signal's reason. */
  chat(request: ChatRequest, onDelta: OnDelta, signal: AbortSignal): Promise<Reply>;
}

export interface ModelQuery {
  /** The model that the user named. */
  name?: string;
  /** The one to take, if it is there, when none is named. */
  preferred?: string;
  needsTools: boolean;
  /** How long a server that unloads models is to keep this one after each request. */
  keepLoadedMinutes?: number;
  optionsFor(model: string): ModelOptions;
}
