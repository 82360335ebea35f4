import type { Sleep } from "../platform/time.ts";
import type { Preamble } from "../protocol/messages.ts";
import type { Model, Reply } from "../providers/model.ts";
import { withRetries } from "../providers/retry.ts";
import type { Turn } from "./runner.ts";

export interface Asking {
  model: Model;
  preamble: Preamble;
  iteration: number;
  sleep: Sleep;
}

/** Gets one whole reply, streaming it as events. Nothing of a reply that broke off is kept. */
export function askModel(turn: Turn, asking: Asking): Promise<Reply> {
  const { emit, log, signal } = turn;
  return withRetries(() => attempt(turn, asking), {
    signal,
    sleep: asking.sleep,
    onRetry(error, waitMs) {
      log("retry", { iteration: asking.iteration, kind: "stream" });
      const [cause] = error.message.split(". ");
      emit("warning", { message: `${cause}. Trying again in ${Math.ceil(waitMs / 100) / 10} s.` });
    },
  });
}

async function attempt(turn: Turn, { model, preamble, iteration }: Asking): Promise<Reply> {
  const { emit, log, signal, history, effort } = turn;
  const started = performance.now();
  const streamed = { text: "", reasoning: "" };
  try {
    const reply = await model.chat({ ...preamble, messages: history.messages, effort }, (kind, text) => {
      streamed[kind] += text;
      emit(kind === "text" ? "message.delta" : "reasoning.delta", { text });
    }, signal);
    const durationMs = Math.round(performance.now() - started);
    emit("usage.reported", { ...reply.usage, model: model.name, window: model.window, duration_ms: durationMs });
    log("llm_call", {
      iteration,
      model: model.name,
      pass: "main",
      durationMs,
      promptTokens: reply.usage.input_tokens,
      completionTokens: reply.usage.output_tokens,
      toolCallCount: reply.calls.length,
    });
    return reply;
  } catch (error) {
    if (signal.aborted && streamed.text.trim()) {
      // The user has read this much, and may refer to it.
      history.append(turn.id, { role: "assistant", text: streamed.text, calls: [], model: model.name });
      emit("message.completed", { text: streamed.text, calls: 0 });
    } else if (streamed.text || streamed.reasoning) {
      emit("message.discarded", { reason: signal.aborted ? "interrupted" : "the reply broke off" });
    }
    throw error;
  }
}
