// Continues a reply that kolk has started. This needs the prompt as raw text, which only some servers reveal.
import { KolkError } from "../protocol/errors.ts";
import type { Usage } from "../protocol/events.ts";
import { estimateTokens } from "./tokens.ts";

export interface CompletionRequest {
  /** The one user message. */
  prompt: string;
  /** The start of the reply. */
  prefill: string;
  temperature: number;
  maxTokens: number;
  /** Ends the reply as soon as its text is enough. */
  isEnough(text: string): boolean;
}

export interface Completion {
  text: string;
  usage: Usage;
}

export interface Completer {
  /** Whether the server reveals its chat template. This sends no prompt of the user's. */
  isSupported(signal: AbortSignal): Promise<boolean>;
  complete(request: CompletionRequest, signal: AbortSignal): Promise<Completion>;
}

export interface RawRequest extends Pick<CompletionRequest, "temperature" | "maxTokens"> {
  text: string;
}

/** One kind of server's API for raw text. */
export interface RawApi {
  /** Applies the chat template to one user message, with thinking off. Undefined if the server cannot. */
  render(prompt: string, signal: AbortSignal): Promise<string | undefined>;
  generate(request: RawRequest, onToken: (token: string) => void, signal: AbortSignal): Promise<void>;
}

const PLACEHOLDER = "KOLK_PROMPT";

/** Thrown into the stream to end it. */
class Enough extends KolkError {}

/** Asks for the chat template once, and then builds every prompt itself. */
export function rawCompleter(open: () => Promise<RawApi>): Completer {
  let template: string[] | undefined;
  const templateOf = async (signal: AbortSignal): Promise<string[]> =>
    template ??= (await (await open()).render(PLACEHOLDER, signal))?.split(PLACEHOLDER) ?? [];
  return {
    isSupported: async (signal) => (await templateOf(signal)).length === 2,
    async complete({ prompt, prefill, temperature, maxTokens, isEnough }, signal): Promise<Completion> {
      const [before = "", after = ""] = await templateOf(signal);
      const sent = before + prompt + startingAnswer(after) + prefill;
      let output_tokens = 0;
      let text = "";
      const onToken = (token: string): void => {
        output_tokens++;
        if (isEnough(text += token)) throw new Enough("enough");
      };
      const request = { text: sent, temperature, maxTokens };
      await (await open()).generate(request, onToken, signal).catch((error) => {
        if (!(error instanceof Enough)) throw error;
      });
      return { text, usage: { input_tokens: estimateTokens(sent), output_tokens, cost_usd: 0 } };
    },
  };
}

/** Returns undefined if the model's server has no prefill. */
export async function completerOf(
  { completer }: { completer?: Completer },
  signal: AbortSignal,
): Promise<Completer | undefined> {
  const isSupported = await completer?.isSupported(signal).catch(() => signal.throwIfAborted());
  return isSupported ? completer : undefined;
}

/** A model that always thinks is left at the start of its reasoning, where a prefill would not be its answer. */
function startingAnswer(opening: string): string {
  if (opening.endsWith("<|start|>assistant")) return `${opening}<|channel|>final<|message|>`;
  return /<think>\s*$/.test(opening) ? `${opening}\n</think>\n\n` : opening;
}
