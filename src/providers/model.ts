import type { ModelOptions } from "../config/schema.ts";
import type { Effort, ModelSize } from "../protocol/choices.ts";
import type { Usage } from "../protocol/events.ts";
import type { Billing } from "../protocol/limit.ts";
import type { Message, PromptPrefix, SealedReasoning } from "../protocol/messages.ts";
import type { Price } from "./catalog/price.ts";
import type { Completer } from "./completion.ts";

export interface ChatRequest extends PromptPrefix {
  messages: readonly Message[];
  effort: Effort;
  /** Overrides the model's temperature for this request. */
  temperature?: number;
  /** A JSON Schema for the whole reply, if the server can enforce one. */
  schema?: Record<string, unknown>;
  /** Asks for a reply without tool calls. The tools are still sent, to keep the server's prompt cache valid. */
  wordsOnly?: boolean;
  /** Limits the reply's length, on APIs where every server supports that. */
  maxTokens?: number;
  /** After this many tokens of reasoning, a server that supports it makes the model answer. */
  thinkingBudget?: number;
  /** Called while the server reads the uncached part of the prompt, if it reports that. Counts are in tokens. */
  onProgress?(progress: { read: number; total: number }): void;
}

export type OnDelta = (kind: "text" | "reasoning", text: string) => void;

/** A tool call as the model sent it. `args` may be JSON text, an object, or invalid. */
export interface RawCall {
  id?: string;
  name: string;
  args: unknown;
  /** Set if the arguments are already known to be unreadable. */
  flaw?: "cut" | "malformed";
}

export interface Reply {
  text: string;
  reasoning: string;
  calls: RawCall[];
  sealed?: SealedReasoning;
  /** The reply hit the length limit, so its end is missing. */
  cutOff: boolean;
  usage: Usage;
  /** Prompt processing statistics, if the server reports them. */
  reading?: { tokens: number; ms: number };
  /** Tells the user about a workaround that was needed to get the reply. */
  notice?: string;
}

/** One model on one server. */
export interface Model {
  readonly name: string;
  /** The context window in tokens, for prompt and reply together. */
  readonly window: number;
  /** The model gets no tools: kolk finds the files, and reads changes from plain code blocks. */
  readonly guided?: boolean;
  readonly size?: ModelSize;
  /** Whether requests cost money. Without a `price`, only the server can say how much. */
  readonly isPaid?: boolean;
  readonly price?: Price;
  /** Whether the model accepts images. Undefined if the server does not say. */
  readonly vision?: boolean;
  /** The server's address, if prompts leave this machine. */
  readonly remote?: string;
  /** Unlike `chat`, it does not mask secrets. */
  readonly completer?: Completer;
  /** For a guided model, the measured prompt processing speed in tokens per second. */
  readingSpeed?(): number | undefined;
  /** Lowers `window` to the real limit that the server has reported. */
  narrow?(window: number): void;
  /** Makes one request without retries. Throws a `ProviderError` or the signal's reason. */
  chat(request: ChatRequest, onDelta: OnDelta, signal: AbortSignal): Promise<Reply>;
}

export interface ModelQuery {
  name?: string;
  /** The model to use if it is available and `name` is not set. */
  preferred?: string;
  needsTools: boolean;
  /** How the user says that the server charges. */
  billing?: Billing;
  /** How long Ollama should keep the model loaded after each request. `longer` extends only Ollama's own default. */
  keepLoaded?: number | "longer";
  optionsFor(model: string): ModelOptions;
}
