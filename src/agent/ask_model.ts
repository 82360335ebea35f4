import type { Features } from "../config/features.ts";
import type { Sleep } from "../util/time.ts";
import type { Effort } from "../protocol/choices.ts";
import { allowsCalls, type PromptPrefix } from "../protocol/messages.ts";
import { KolkError } from "../protocol/errors.ts";
import type { Model, OnDelta, Reply } from "../providers/model.ts";
import { retryNotice, withRetries } from "../providers/retry.ts";
import { CallTextBuffer } from "../tools/calls/call_text_buffer.ts";
import { findTextCalls } from "../tools/calls/text_calls.ts";
import type { Turn } from "./turn.ts";
import { RecentText, repeatsAtLength, repeatsPhrase, thinkingLimit } from "./stalls.ts";
import { reportUsage } from "./usage.ts";

export interface RequestOptions {
  model: Model;
  preamble: PromptPrefix;
  features: Features;
  isTool(name: string): boolean;
  iteration: number;
  sleep: Sleep;
  /** In place of the turn's, for this request. */
  effort?: Effort;
  temperature?: number;
  schema?: Record<string, unknown>;
  /** Data and a call's arguments may repeat at any length. */
  allowsRepetitiveData?: boolean;
}

/** A reply whose calls include those that it wrote as text. */
export type ParsedReply = Reply & {
  /** It holds a call that may be only an example. */
  unclear: boolean;
  /** Of a guided model: why its words came to no call. */
  objection?: string;
  /** Of a guided model: its calls are whole, but what came after them was cut off. */
  unfinished?: boolean;
};

/** Thrown into a reply's stream to end it. */
export class RunawayReply extends KolkError {
  constructor(readonly stall: "repetition" | "thinking") {
    super(stall);
  }
}

/** Looking for repetition costs little when it is done once in this many characters. */
const WATCH_EVERY = 250;

/** Gets one whole reply, streaming it as events. Nothing of a reply that broke off is kept. */
export function askModel(turn: Turn, asking: RequestOptions): Promise<ParsedReply> {
  const { emit, log, signal } = turn;
  return withRetries(() => attempt(turn, asking), {
    signal,
    sleep: asking.sleep,
    onRetry(error, waitMs) {
      log("retry", { iteration: asking.iteration, kind: "stream" });
      emit("warning", { message: retryNotice(error, waitMs) });
    },
  });
}

async function attempt(turn: Turn, asking: RequestOptions): Promise<ParsedReply> {
  const { emit, signal, history } = turn;
  const { model, preamble, schema, temperature, features, effort = turn.effort } = asking;
  const started = performance.now();
  const held = allowsCalls(preamble) && features.has("calls") ? new CallTextBuffer() : undefined;
  const shown = { text: "", reasoning: "" };
  const recent = { text: new RecentText(), reasoning: new RecentText(), withHeldBack: new RecentText() };
  const show: OnDelta = (kind, text) => {
    shown[kind] += text;
    recent[kind].add(text);
    if (text) emit(kind === "text" ? "message.delta" : "reasoning.delta", { text });
  };
  let received = 0;
  let watched = 0;
  const hear: OnDelta = (kind, text) => {
    if (kind === "text") recent.withHeldBack.add(text);
    show(kind, kind === "text" && held ? held.add(text) : text);
    if ((received += text.length) - watched < WATCH_EVERY || !features.has("recovery")) return;
    watched = received;
    if (repeatsPhrase(recent[kind].text)) throw new RunawayReply(kind === "text" ? "repetition" : "thinking");
    if (!asking.allowsRepetitiveData && repeatsAtLength(recent.withHeldBack.text)) throw new RunawayReply("repetition");
    if (shown.reasoning.length > thinkingLimit(turn.effort, model.window)) throw new RunawayReply("thinking");
  };
  try {
    const reply = await model.chat(
      { ...preamble, messages: history.messages, effort, schema, temperature },
      hear,
      signal,
    );
    if (reply.notice) emit("warning", { message: reply.notice });
    // Native calls come first. Beside them, the same calls as text are only taken off the screen.
    const written = held && /[<[{(]/.test(reply.text) ? findTextCalls(reply.text, asking.isTool) : undefined;
    const heard = {
      ...reply,
      unclear: false,
      ...written,
      calls: reply.calls.length ? reply.calls : written?.calls ?? [],
    };
    if (!heard.text.trim().startsWith(shown.text.trim())) {
      emit("message.discarded", { reason: "that was the model's reasoning" });
      shown.text = "";
      show("reasoning", reply.reasoning.slice(shown.reasoning.length));
    }
    show("text", heard.text.startsWith(shown.text) ? heard.text.slice(shown.text.length) : "");
    report(turn, asking, heard, started);
    return heard;
  } catch (error) {
    if (signal.aborted && shown.text.trim()) {
      // The user has read this much, and may refer to it.
      history.append(turn.id, { role: "assistant", text: shown.text, calls: [], model: model.name });
      emit("message.completed", { text: shown.text, calls: 0 });
    } else if (received && !(error instanceof RunawayReply)) {
      emit("message.discarded", { reason: signal.aborted ? "interrupted" : "the reply broke off" });
    }
    throw error;
  }
}

function report(
  turn: Turn,
  { model, iteration, schema }: RequestOptions,
  { usage, calls }: Reply,
  started: number,
): void {
  const last = turn.history.messages.at(-1);
  const sumsUp = last?.role === "tool" && last.name === "subagent" && !calls.length;
  const pass = schema ? "correction" : sumsUp ? "synthesis" : "main";
  reportUsage(turn, { model, usage, started, iteration, pass, toolCallCount: calls.length });
}
