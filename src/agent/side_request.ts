import { KolkError } from "../protocol/errors.ts";
import type { Usage } from "../protocol/events.ts";
import type { ChatRequest, Model, OnDelta, Reply } from "../providers/model.ts";
import { estimatePrompt, estimateTokens } from "../providers/tokens.ts";
import type { Turn } from "./turn.ts";
import { reportUsage } from "./usage.ts";

export type RequestContext = Pick<Turn, "signal" | "emit" | "log">;

/** Room for a model that thinks before it writes, although it is asked not to. */
export const THINKING_FACTOR = 4;

/** Thrown into a reply's stream to end it. */
class Enough extends KolkError {}

/** Asks the model for a text of about `bytes`, apart from any turn. A reply that runs far over is ended. */
export async function sideRequest(
  asker: RequestContext,
  model: Model,
  request: ChatRequest,
  bytes: number,
): Promise<Pick<Reply, "text" | "calls">> {
  const started = performance.now();
  const heard = { text: "", reasoning: "" };
  const onDelta: OnDelta = (kind, text) => {
    heard[kind] += text;
    if (heard.text.length > bytes * 1.5 || heard.reasoning.length > bytes * THINKING_FACTOR) throw new Enough("enough");
  };
  const { text, calls, usage } = await model.chat(request, onDelta, asker.signal).catch((error) => {
    if (!(error instanceof Enough)) throw error;
    const usage: Usage = {
      input_tokens: estimatePrompt(request),
      output_tokens: estimateTokens(heard.reasoning + heard.text),
      cost_usd: 0,
    };
    return { text: heard.text, calls: [], usage };
  });
  reportUsage(asker, { model, usage, started, iteration: 0, pass: "synthesis", toolCallCount: calls.length });
  return { text, calls };
}
