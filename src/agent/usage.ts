import type { Usage } from "../protocol/events.ts";
import { costOf } from "../providers/catalog/price.ts";
import type { Model } from "../providers/model.ts";
import type { LogFields } from "../store/turn_log.ts";
import type { Turn } from "./turn.ts";

interface CompletedRequest extends Pick<LogFields["llm_call"], "iteration" | "pass" | "toolCallCount"> {
  model: Model;
  usage: Usage;
  /** A `performance.now()` timestamp. */
  started: number;
}

/** Tells the front ends and the log what one request to a model has used. */
export function reportUsage({ emit, log }: Pick<Turn, "emit" | "log">, request: CompletedRequest): void {
  const { model, usage, started, iteration, pass, toolCallCount } = request;
  const durationMs = Math.round(performance.now() - started);
  // The server's own figure comes first.
  const cost_usd = usage.cost_usd || (model.price ? costOf(usage, model.price) : 0);
  const unpriced = model.isPaid && !model.price && !cost_usd;
  emit("usage.reported", {
    ...usage,
    cost_usd,
    ...unpriced && { unpriced },
    model: model.name,
    window: model.window,
    duration_ms: durationMs,
  });
  log("llm_call", {
    iteration,
    model: model.name,
    pass,
    durationMs,
    promptTokens: usage.input_tokens,
    completionTokens: usage.output_tokens,
    toolCallCount,
  });
}
